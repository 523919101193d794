import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callDrover, hang, httpError, say, shell, waitFor } from "../../../src/agent/scripted/index.js";
import { gate, inOrder, MODES } from "../../support/agent.js";
import { outcomesOf } from "../../support/fleet.js";
import { createBoard, hasEndedRuns, isAlive, thenSay } from "./board.js";

const asked = async ({ model }, count) => await expect.poll(() => model.requests.length).toBe(count);

test.for(MODES)("a failing check goes back to the agent, which mends it ($mode)", async ({ codeMode }) => {
  const board = await createBoard({
    codeMode,
    script: (request) =>
      request.lastUserText.includes("> fixed is missing")
        ? thenSay(request, shell("touch fixed"), "Now it is fixed.")
        : say("All done."),
  });
  await board.start();
  const task = await board.addTask({
    title: "Fix it",
    body: "Details",
    check: "test -e fixed || { echo fixed is missing; exit 1; }",
  });
  const done = await board.task(task);
  expect(done).toMatchObject({ status: "done", summary: "Now it is fixed.", usage: { totalTokens: 330 } });
  expect(outcomesOf(done)).toEqual(["completed"]);
  expect(board.model.requests[0].lastUserText).toMatch(/^Fix it\n\nDetails\n/);
  const turns = await board.turns({ id: task.conversationId });
  expect(turns.map(({ usage }) => usage.totalTokens)).toEqual([110, 220]);
});

test("an agent that says it is done is not, while the check fails: three rounds, then a failure", async () => {
  const board = await createBoard({ script: () => say("All done.") });
  await board.start();
  // The check runs in the agent's sandbox, where this write is refused.
  const check = `touch ${board.file("outside")}`;
  const task = await board.addTask({ check, maxFailures: 1, publish: board.note("published") });
  const blocked = await board.task(task);
  expect(blocked).toMatchObject({ status: "blocked", summary: null, consecutiveFailures: 1 });
  expect(blocked.blockedReason).toMatch(/The check exited with code 1[^]*outside/);
  expect(board.model.requests).toHaveLength(4);
  expect(existsSync(board.file("outside"))).toBe(false);
  expect(board.noted("published")).toEqual([]);

  await board.edit(task, { body: "Forget the file", check: "true" });
  await board.act(task, "unblock");
  expect((await board.task(task)).status).toBe("done");
  expect(board.model.requests[4].lastUserText).toMatch(
    /was edited[^]*Forget the file[^]*last attempt.*failed/,
  );
});

test("when every model call fails, the turn is incomplete and the task has the provider's reason", async () => {
  const board = await createBoard({ script: () => httpError(400, { error: { message: "No such model" } }) });
  await board.start();
  const task = await board.addTask({ maxFailures: 1 });
  const blocked = await board.task(task);
  expect(outcomesOf(blocked)).toEqual(["incomplete", "incomplete"]);
  expect(blocked).toMatchObject({
    consecutiveFailures: 1,
    blockedReason: expect.stringContaining("No such model"),
  });
  expect(await board.turns({ id: task.conversationId })).toMatchObject([
    { status: "incomplete", answer: null, error: expect.stringContaining("No such model") },
  ]);
});

test.for(["interrupt", "queue", "steer"])("a comment reaches a running agent once (%s)", async (busyMode) => {
  const commented = gate();
  const board = await createBoard({
    profile: { busyMode },
    script: inOrder([waitFor(commented.opened), say("Before the comment.")], say("After the comment.")),
  });
  await board.start();
  const task = await board.addTask({});
  await asked(board, 1);
  await board.comment(task, "Use tabs", "ops");
  if (busyMode !== "interrupt") commented.open();

  const done = await board.task(task);
  expect(done).toMatchObject({
    summary: "After the comment.",
    comments: [{ text: "Use tabs", author: "ops" }],
  });
  expect(outcomesOf(done)).toEqual(["completed"]);
  const { userTexts, lastUserText } = board.model.requests.at(-1);
  expect(userTexts.filter((text) => text.includes("by ops:\nUse tabs"))).toHaveLength(1);
  if (busyMode !== "steer") expect(lastUserText).toContain("finish the task");
});

test("a comment that comes during publish is answered before the task is done", async () => {
  const board = await createBoard({ script: inOrder(say("First."), say("Second.")) });
  await board.start();
  const task = await board.addTask({ publish: `${board.note("publishing")}; ${board.until("go")}` });
  await board.appears("publishing");
  await board.comment(task, "One more thing");
  writeFileSync(board.file("go"), "");
  expect(await board.task(task)).toMatchObject({ status: "done", summary: "Second." });
});

test("work that is handed back during its check is checked on another node, and not done again", async () => {
  const board = await createBoard({
    profile: { sandbox: "danger-full-access" },
    script: (request) => thenSay(request, shell("echo once >> made"), "Made it."),
  });
  const [worker] = await board.start();
  const check = `${board.note("checking", "$(cat made)")}; ${board.until("go")}`;
  const tasks = [
    await board.addTask({ check }),
    await board.addTask({ check, command: "echo once >> made" }),
  ];
  await expect.poll(() => board.noted("checking")).toHaveLength(2);
  await worker.stop();
  writeFileSync(board.file("go"), "");
  await board.startWorker();
  for (const task of tasks) expect(outcomesOf(await board.task(task))).toEqual(["handed_back", "completed"]);
  expect(board.noted("checking")).toEqual(Array(4).fill("once"));
  expect(board.model.requests).toHaveLength(2);
  expect(await board.log(tasks[1])).toContain("succeeded in an earlier run");
});

test("interrupting a task's turn without a message blocks the task, and unblocking goes on", async () => {
  const board = await createBoard({ script: inOrder(hang(), say("Finished.")) });
  await board.start();
  const task = await board.addTask({ title: "The goal" });
  await asked(board, 1);
  await board.store.conversations.interrupt(task.conversationId);
  expect(await board.task(task)).toMatchObject({
    blockedReason: expect.stringContaining("interrupted"),
    consecutiveFailures: 0,
  });
  await board.act(task, "unblock");
  expect((await board.task(task)).summary).toBe("Finished.");
  expect(board.model.requests[1].userTexts).toEqual([
    expect.stringContaining("The goal"),
    expect.stringContaining("may go on now"),
  ]);
});

test("a task waits for the process that will notify its agent, and its other processes end with it", async () => {
  const board = await createBoard({
    script: (request) =>
      request.lastUserText.includes("System notice")
        ? say("The build passed.")
        : thenSay(
            request,
            [
              callDrover("process_start", { command: "sleep 600" }),
              callDrover("process_start", {
                command: "until [ -e go ]; do sleep 0.05; done",
                notifyOnComplete: true,
              }),
            ],
            "Started the build.",
          ),
  });
  await board.start();
  const path = board.folder();
  const task = await board.addTask({ workspace: { kind: "dir", path } });
  await expect
    .poll(async () => (await board.turns({ id: task.conversationId }))[0]?.status)
    .toBe("completed");
  expect((await board.get(task)).status).toBe("running");

  writeFileSync(join(path, "go"), "");
  expect(await board.task(task)).toMatchObject({ status: "done", summary: "The build passed." });
  const { items } = await board.store.processes.list({ limit: 10 });
  expect(items.map(({ status }) => status).toSorted()).toEqual(["exited", "killed"]);
});

test("blocking a running agent ends its command and its background process", async () => {
  const board = await createBoard({
    profile: { sandbox: "danger-full-access" },
    script: inOrder(
      callDrover("process_start", { command: "echo $$ >> pids; sleep 600" }),
      shell("echo $$ >> pids; sleep 600", { yield_time_ms: 30_000 }),
      hang(),
    ),
  });
  await board.start();
  const task = await board.addTask({ workspace: { kind: "dir", path: board.file("") } });
  await expect.poll(() => board.noted("pids")).toHaveLength(2);
  await board.act(task, "block", { reason: "Wrong approach" });
  expect(await board.task(task, hasEndedRuns(1))).toMatchObject({
    blockedReason: "Wrong approach",
    runs: [{ outcome: "cancelled", reason: "blocked" }],
  });
  expect(board.noted("pids").filter(isAlive)).toEqual([]);
  expect(await board.turns({ id: task.conversationId })).toMatchObject([{ status: "interrupted" }]);
});

test("an agent comments and blocks its task, and hears the reply when it is unblocked", async () => {
  const board = await createBoard({
    script: ({ lastUserText, newOutputs }) => {
      if (lastUserText.includes("Take version 2")) return say("Took version 2.");
      if (newOutputs.length === 0) return callDrover("task_comment", { text: "There are two versions" });
      return newOutputs.length === 1 ? callDrover("task_block", { reason: "Which one?" }) : say("Blocked.");
    },
  });
  await board.start();
  const task = await board.addTask({});
  const blocked = await board.task(task, hasEndedRuns(1));
  expect(blocked).toMatchObject({
    blockedReason: "Which one?",
    consecutiveFailures: 0,
    summary: null,
    comments: [{ author: "agent", text: "There are two versions" }],
    changes: [{ action: "create" }, { action: "block", author: "agent" }],
  });
  await board.comment(task, "Take version 2");
  await board.act(task, "unblock");
  expect((await board.task(task)).summary).toBe("Took version 2.");
  expect(board.model.requests.at(-1).userTexts.join()).not.toContain("There are two versions");
});

test("an agent creates tasks like its own, with no command of its choosing, and 20 with its descendants", async () => {
  const create = (count, fields) => Array.from({ length: count }, () => callDrover("task_create", fields));
  const board = await createBoard({
    script: (request) => {
      const id = /task_\w+/.exec(request.lastUserText)[0];
      const steps = request.lastUserText.startsWith("Root")
        ? [
            ...create(1, { title: "Sly", command: "true" }),
            ...create(1, { title: "Child", dependsOn: [id] }),
            ...create(17, { title: "Later", dependsOn: ["held"] }),
          ]
        : create(3, { title: "Grandchild", dependsOn: ["held"] });
      return thenSay(request, steps, "Planned.");
    },
  });
  await board.start();
  await board.addTask({ key: "held", board: "plans", hold: true });
  const root = await board.addTask({
    title: "Root",
    board: "plans",
    check: "true",
    priority: 3,
    maxTokens: 9000,
  });
  await board.task(root);
  const list = async () => (await board.store.tasks.list({ scope: "plans", limit: 100 })).items;
  const child = await board.task((await list()).find(({ title }) => title === "Child"));

  expect(child).toMatchObject({
    status: "done",
    check: "true",
    priority: 3,
    maxTokens: 9000,
    dependsOn: [root.id],
  });
  expect(child.changes[0].author).toBe(`agent of ${root.id}`);
  expect(await list()).toHaveLength(22);
  const errors = board.model.requests
    .flatMap(({ newOutputs }) => newOutputs)
    .filter(({ text }) => text.includes("error"));
  expect(errors.map(({ text }) => text)).toEqual([
    expect.stringContaining("command"),
    expect.stringContaining("limit of 20"),
  ]);
});
