import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hasStatus, outcomesOf } from "../../support/fleet.js";
import { createBoard, hasEndedRuns, isAlive } from "./board.js";

test("a command runs in its folder, then its check and publish, and all their output is kept", async () => {
  const board = await createBoard();
  const path = board.folder();
  await board.start();
  const task = await board.addTask({
    title: "It's $(odd)",
    command: ["sh", "-c", 'echo "$0" > made; echo built', "a b"],
    workspace: { kind: "dir", path, setup: "echo setting up" },
    check: "cat made",
    publish: 'echo "$DROVER_TASK_ID|$DROVER_TITLE|$DROVER_SUMMARY|$DROVER_BRANCH"',
  });
  const published = `${task.id}|It's $(odd)|built|`;
  expect(await board.task(task)).toMatchObject({
    status: "done",
    summary: "built",
    publishOutput: published,
    waitingReason: null,
    conversationId: null,
  });
  expect(board.lines(join(path, "made"))).toEqual(["a b"]);
  const printed = (await board.log(task)).split("\n").filter((line) => line && !line.startsWith("[drover]"));
  expect(printed).toEqual(["setting up", "built", "a b", published]);
});

test("a command sees its profile's variables and its parents; only publish sees the git token", async () => {
  const board = await createBoard({
    profile: { env: ["PASSED"] },
    settings: { git: { tokenEnv: "FORGE_TOKEN" } },
    env: { PASSED: "passed", WITHHELD: "withheld", FORGE_TOKEN: "forge-token-value" },
  });
  await board.start();
  const seen = board.note("seen", "$PASSED|$WITHHELD|$FORGE_TOKEN|$REDIS_URL");
  const parent = await board.addTask({ title: "Parent", command: `echo 'said "this"'` });
  const task = await board.addTask({
    command: `${seen}; printenv DROVER_PARENTS > ${board.file("parents")}`,
    dependsOn: [parent.id],
    workspace: { kind: "scratch", setup: seen },
    check: seen,
    publish: `${seen}; echo $FORGE_TOKEN`,
  });
  expect((await board.task(task)).publishOutput).not.toContain("forge-token-value");
  expect(board.noted("seen")).toEqual(["passed|||", "passed|||", "passed|||", "||forge-token-value|"]);
  expect(JSON.parse(board.noted("parents")[0])).toEqual([
    { id: parent.id, title: "Parent", summary: 'said "this"', branch: null, commit: null },
  ]);
});

test("a failure is tried again after a backoff, and maxFailures in a row block the task", async () => {
  const board = await createBoard();
  await board.startWorker();
  const task = await board.addTask({ command: `test -e ${board.file("mended")} || exit 3` });
  await board.dispatchOnce();
  const failed = await board.task(task, hasEndedRuns(1));
  expect(failed).toMatchObject({ status: "ready", consecutiveFailures: 1 });
  expect(failed.waitingReason).toMatch(/tried again: The command exited with code 3\. Next try: 20/);

  await board.startDispatcher();
  const blocked = await board.task(task);
  expect(blocked).toMatchObject({ status: "blocked", consecutiveFailures: 2 });
  expect(blocked.blockedReason).toMatch(/2 times in a row.*code 3/);
  expect(blocked.changes.at(-1)).toMatchObject({ action: "block", author: "drover" });
  expect(Date.parse(blocked.runs[1].queuedAt) - Date.parse(blocked.runs[0].endedAt)).toBeGreaterThan(1999);
  await expect.poll(() => board.backend.lanes.queue("tasks").getFailedCount()).toBeGreaterThan(0);

  writeFileSync(board.file("mended"), "");
  expect(await board.act(task, "unblock")).toMatchObject({ consecutiveFailures: 0, blockedReason: null });
  expect(outcomesOf(await board.task(task))).toEqual(["failed", "failed", "completed"]);
});

test.for([
  [
    "a failing check",
    { command: "true", check: "echo 2 failing; exit 1" },
    /check exited with code 1.*\n2 failing/,
  ],
  ["a missing program", { command: ["no-such-program"] }, /could not start.*no-such-program/],
  ["a failing setup", { command: "true", workspace: { kind: "scratch", setup: "exit 4" } }, /setup.*code 4/],
  ["a missing repository", { command: "true", workspace: { kind: "git", repo: "/no/repo" } }, /\/no\/repo/],
  [
    "a time limit, though the command then exits 0",
    { command: "trap 'exit 0' TERM; sleep 600 & wait", timeout: "300ms" },
    /time limit of 300ms/,
  ],
])("%s fails the task, which says so and publishes nothing", async ([, fields, reason]) => {
  const board = await createBoard();
  await board.start();
  const task = await board.addTask(
    Object.assign({ maxFailures: 1, publish: board.note("published") }, fields),
  );
  const blocked = await board.task(task);
  expect(blocked).toMatchObject({ status: "blocked", summary: null, consecutiveFailures: 1 });
  expect(blocked.blockedReason).toMatch(reason);
  expect(board.noted("published")).toEqual([]);
});

test("a failed publish is tried again without the command, unless the command was edited", async () => {
  const board = await createBoard();
  await board.start();
  const task = await board.addTask({ command: board.note("ran", "first"), publish: "false", maxFailures: 1 });
  expect((await board.task(task)).blockedReason).toContain("The publish command exited with code 1");

  await board.edit(task, { workspace: { kind: "scratch", setup: "false" } });
  await board.act(task, "unblock");
  expect((await board.task(task)).blockedReason).toContain("The setup command");
  await board.edit(task, { workspace: { kind: "scratch" } });
  await board.act(task, "unblock");
  expect((await board.task(task)).blockedReason).toContain("The publish command");
  expect(board.noted("ran")).toEqual(["first"]);

  await board.edit(task, { command: board.note("ran", "second"), publish: "true" });
  await board.act(task, "unblock");
  expect((await board.task(task)).status).toBe("done");
  expect(board.noted("ran")).toEqual(["first", "second"]);
});

test("tasks start by priority, then by age, also when the priority changes after dispatch", async () => {
  const board = await createBoard();
  const tasks = {};
  for (const [name, priority] of Object.entries({ low: -5, old: 0, high: 9, young: 0, raised: -9 }))
    tasks[name] = await board.addTask({ command: board.note("order", name), priority });
  await board.dispatchOnce();
  await board.edit(tasks.raised, { priority: 5 });
  await board.startWorker({ concurrency: 1 });
  await Promise.all(Object.values(tasks).map((task) => board.task(task)));
  expect(board.noted("order")).toEqual(["high", "raised", "old", "young", "low"]);
});

test.for([
  ["block", "blocked", "blocked"],
  ["archive", "archived", "archived"],
  ["assign", "reassigned", "done"],
  ["reclaim", "reclaimed", "done"],
])("%s ends a running task's tree, and no successor starts before that", async ([action, reason, status]) => {
  const board = await createBoard({ profiles: { other: {} } });
  await board.start(2);
  const pids = board.file("pids");
  // The first run ignores TERM, so that it is still there for a successor that came too early.
  const command = `if [ -e ${pids} ]; then for pid in $(cat ${pids}); do grep -qs ') [^Z]' /proc/$pid/stat && exit 9; done; exit 0; fi
    trap '' TERM; setsid sleep 600 & echo $! $$ > ${pids}; wait`;
  const task = await board.addTask({ command, maxFailures: 1 });
  await board.appears("pids");

  const stopping = await board.act(task, action, action === "assign" ? { profile: "other" } : {});
  if (status === "done") expect(stopping.waitingReason).toBe("Waiting for its previous run to end.");
  const ended = await board.task(task, hasEndedRuns(status === "done" ? 2 : 1));
  expect(ended).toMatchObject({ status, consecutiveFailures: 0 });
  expect(ended.runs[0]).toMatchObject({ outcome: "cancelled", reason });
  expect(board.noted("pids")[0].split(" ").filter(isAlive)).toEqual([]);
});

test("a task whose workspace is deleted while it runs fails with that reason", async () => {
  const board = await createBoard();
  await board.start();
  const task = await board.addTask({ command: `${board.note("at", "$$ $PWD")}; sleep 600`, maxFailures: 1 });
  await board.appears("at");
  const [pid, folder] = board.noted("at")[0].split(" ");
  rmSync(folder, { recursive: true });
  expect((await board.task(task)).blockedReason).toContain(`${folder} was deleted while it ran`);
  expect(isAlive(pid)).toBe(false);

  const own = await board.addTask({
    command: 'rm -r "$PWD"',
    workspace: { kind: "dir", path: board.folder() },
    maxFailures: 1,
  });
  expect((await board.task(own)).blockedReason).toContain("was deleted while it ran");
});

test("a task whose folder no worker has waits, says why, and goes on when the folder is there", async () => {
  const board = await createBoard();
  await board.start(2);
  const path = join(board.root, "later");
  const task = await board.addTask({ command: "pwd", workspace: { kind: "dir", path } });
  const waiting = await board.task(task, ({ waitingReason }) => waitingReason?.includes(path) ?? false);
  expect(waiting).toMatchObject({ status: "ready", consecutiveFailures: 0 });
  expect(outcomesOf(waiting)).toEqual(["deferred"]);
  board.folder("later");
  expect(await board.task(task)).toMatchObject({ status: "done", summary: path });
});

test("work in review stays there through a block, and a rejection runs it again", async () => {
  const board = await createBoard();
  await board.start();
  const task = await board.addTask({ command: board.note("ran"), review: true });
  const child = await board.addTask({ command: "true", dependsOn: [task.id] });
  await board.task(task, hasStatus("review"));
  await board.act(task, "block");
  expect((await board.act(task, "unblock")).status).toBe("review");
  await board.act(task, "reject", { reason: "Once more" });
  await board.task(task, hasStatus("review"));
  expect((await board.get(child)).status).toBe("waiting");
  await board.act(task, "approve");
  expect((await board.task(child)).status).toBe("done");
  expect(board.noted("ran")).toHaveLength(2);
});
