import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callDrover, outputItem, say, shell } from "../../../src/agent/scripted/index.js";
import { createFleet, hasStatus } from "../../support/fleet.js";
import { processesOf, replyIn, SETTINGS, startTalk, story } from "./talk.js";

test.for(SETTINGS)(
  "in $setting, a process has the sandbox, environment and node of the agent's commands",
  async (setting) => {
    const probe = (name) =>
      `exec >${name} 2>/dev/null; pwd; touch x && echo inside; touch ../x && echo outside; echo "$PASSED/$KEPT/$REDIS_URL/$CODEX_HOME"; bash -c ": </dev/tcp/127.0.0.1/${new URL(talk.model.url).port}" && echo network`;
    const options = { ...setting, profile: { env: ["PASSED"] }, env: { PASSED: "passed", KEPT: "kept" } };
    const talk = await startTalk(options, function* () {
      yield shell(probe("foreground"), { yield_time_ms: 30_000 });
      const { id } = replyIn(yield callDrover("process_start", { command: probe("background") }));
      yield callDrover("process_wait", { id });
      yield say("Done.");
    });
    const [turn] = await talk.ended();
    expect(talk.lines(join(talk.dir, "foreground"))).toEqual([talk.dir, "inside", "passed///"]);
    expect(talk.lines(join(talk.dir, "background"))).toEqual([talk.dir, "inside", "passed///"]);
    expect(existsSync(join(talk.root, "x"))).toBe(false);
    expect((await talk.processes())[0].runs[0].workerId).toBe(turn.runs[0].workerId);
  },
);

test.for(SETTINGS)("in $setting, the agent can type into a terminal, list and kill", async (setting) => {
  const replies = {};
  const talk = await startTalk({ ...setting, workers: 1 }, async function* () {
    const command = '[ -t 0 ] && read name && echo "hello $name"; sleep 600';
    const { id } = replyIn(yield callDrover("process_start", { command, pty: true }));
    replies.misnamed = replyIn(yield callDrover("process_write", { id, input: "you\n" }));
    yield callDrover("process_write", { id, text: "you\n" });
    await expect.poll(async () => (await talk.store.processes.readLog(id, 0)).text).toContain("hello you");
    replies.listed = replyIn(yield callDrover("process_list"));
    replies.badRegex = replyIn(
      yield callDrover("process_start", { command, watchPatterns: [{ regex: "(" }] }),
    );
    yield callDrover("process_kill", { id });
    replies.ended = replyIn(yield callDrover("process_wait", { id }));
    yield say("Done.");
  });
  expect(await talk.ended()).toMatchObject([{ answer: "Done." }]);
  const [{ id, runs }] = await talk.processes();
  expect(replies).toMatchObject({
    misnamed: { error: expect.stringContaining("text") },
    listed: { processes: [{ id, status: "running" }] },
    badRegex: { error: expect.stringContaining("not a valid regular expression") },
    ended: { id, status: "killed", output: expect.stringContaining("hello you") },
  });
  expect(await processesOf(runs[0])).toEqual([]);
});

test("each call starts a process that outlives the turn, and needs no slot or processes queue", async () => {
  const script = story(function* () {
    // Some providers number the calls of each response from zero.
    const call = { type: "function_call", call_id: "call_0", name: "process_start", namespace: "drover" };
    yield outputItem({ ...call, arguments: '{"command":"sleep 600"}' });
    yield outputItem({ ...call, arguments: '{"command":"sleep 601"}' });
    yield say("Started.");
  });
  const fleet = await createFleet({ script });
  await fleet.startWorker({ queues: ["turns"], concurrency: 1 });
  await fleet.ask(await fleet.addConversation(), "Go");
  const { items } = await fleet.store.processes.list({ limit: 9 });
  expect(
    await Promise.all(items.map((process) => fleet.process(process, hasStatus("running")))),
  ).toHaveLength(2);
});
