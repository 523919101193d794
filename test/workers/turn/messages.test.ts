import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hang, plan, say, shell, waitFor } from "../../../src/agent/scripted/index.js";
import { gate } from "../../support/agent.js";
import { createFleet } from "../../support/fleet.js";
import { SETTINGS, startTalk, timesIn, untilFile } from "./talk.js";

const FOUR = ["<one>", "<two>", "<three>", "<four>"];
const blockingShell = () => shell(untilFile("stop"), { yield_time_ms: 30_000 });

describe.for(SETTINGS)("in $setting", (setting) => {
  test.for(["interrupt", "queue", "steer"])(
    "four quick messages under %s all reach the model once, in order",
    async (busyMode) => {
      const sent = gate();
      const script = ({ index }) => (index === 0 ? blockingShell() : [waitFor(sent.opened), say("Done.")]);
      const talk = await startTalk({ ...setting, workers: 1, script, profile: { busyMode } });
      await expect.poll(() => talk.eventsOf("tool_started")).toHaveLength(1);
      const receipts = [];
      for (const text of FOUR) receipts.push(await talk.tell(text));
      // A slow machine can miss the two seconds that a steer's reply waits, so the stored reply is the one judged.
      const replies = () =>
        Promise.all(receipts.map(({ id }) => talk.redis.hget(talk.key(`message:${id}`), "receipt")));
      await expect.poll(replies).toEqual(FOUR.map(() => (busyMode === "steer" ? "steered" : "queued")));
      sent.open();
      if (busyMode !== "interrupt") writeFileSync(join(talk.dir, "stop"), "");
      expect((await talk.turnOf(receipts.at(-1))).answer).toBe("Done.");

      const turns = await talk.ended();
      expect(talk.requests.at(-1).userTexts.join().match(/<\w+>/g)).toEqual(FOUR);
      expect(turns[0].status).toBe(busyMode === "interrupt" ? "interrupted" : "completed");
      if (busyMode === "queue") expect(turns[1].input).toContain(FOUR.join("\n\n"));
      if (busyMode === "steer") expect(turns).toHaveLength(1);
      if (setting.isTask)
        expect(await talk.settledTask()).toMatchObject({ status: "done", consecutiveFailures: 0 });
    },
  );

  // Codex cuts a stream that is open, and asks again with the steer. A request with no reply yet, it waits for.
  test.for([
    { stage: "before its reply", hangs: () => new Promise(() => {}), requests: 1 },
    { stage: "in its stream", hangs: hang, requests: 2 },
  ])(
    "a steer while the model hangs $stage, then an interrupt, runs next, once",
    async ({ hangs, requests }) => {
      const isFirstTurn = async () => (await talk.turns(talk.conversation)).length === 1;
      const talk = await startTalk({
        ...setting,
        workers: 1,
        script: async () => ((await isFirstTurn()) ? hangs() : say("Went left.")),
      });
      await talk.untilRequests(1);
      const receipt = await talk.tell("Go left", { busyMode: "steer" });
      await talk.untilRequests(requests);
      await talk.store.conversations.interrupt(talk.conversation.id);
      const turns = await talk.ended(2);
      expect(turns).toMatchObject([{ status: "interrupted", answer: null }, { answer: "Went left." }]);
      expect(await talk.turnOf(receipt)).toMatchObject({
        id: turns[1].id,
        input: expect.stringMatching(/^Go left/),
      });
      expect(timesIn(talk.requests.at(-1).body, "Go left")).toBe(1);
    },
  );

  test("todos are whole snapshots with a growing revision, the same live and on a cold load", async () => {
    const seen = gate();
    const talk = await startTalk({ ...setting, workers: 1 }, function* () {
      yield plan([
        { step: "Test", status: "in_progress" },
        { step: "Ship", status: "pending" },
      ]);
      yield plan([{ step: "Ship", status: "completed" }]);
      yield [waitFor(seen.opened), plan([])];
      yield say("Done.");
    });
    const loaded = async () => (await talk.store.conversations.get(talk.conversation.id)).todoState;
    await expect.poll(() => talk.eventsOf("todo_state")).toHaveLength(2);
    const [first, second] = await talk.eventsOf("todo_state");
    expect(first).toMatchObject({ revision: 1, todos: [{ status: "in_progress" }, { content: "Ship" }] });
    expect(second.todos).toEqual([{ ...first.todos[1], status: "completed" }]);
    expect(await loaded()).toEqual(second);
    seen.open();
    await talk.ended();
    const cleared = { conversationId: talk.conversation.id, revision: 3, todos: [] };
    expect([await loaded(), (await talk.eventsOf("todo_state")).at(-1)]).toEqual([cleared, cleared]);
  });
});

test("an interrupt with no message blocks a task, and spends no failure", async () => {
  const talk = await startTalk({ isTask: true, script: hang });
  await talk.untilRequests(1);
  await talk.store.conversations.interrupt(talk.conversation.id);
  expect(await talk.settledTask()).toMatchObject({
    status: "blocked",
    consecutiveFailures: 0,
    summary: null,
  });
});

test("an interrupt ends a turn whose workspace's setup hangs", async () => {
  const fleet = await createFleet();
  await fleet.startWorker();
  const path = fleet.folder();
  const setup = `echo started > ${path}/log; sleep 600`;
  const conversation = await fleet.addConversation({ workspace: { kind: "scratch", setup } });
  const receipt = await fleet.send(conversation, "Go");
  await expect.poll(() => fleet.lines(join(path, "log"))).toEqual(["started"]);
  await fleet.store.conversations.interrupt(conversation.id);
  expect((await fleet.turnOf(receipt)).status).toBe("interrupted");
});
