import { join } from "node:path";
import { expect, test } from "vitest";
import { escalatedShell, hang, plan, progress, say, shell, waitFor } from "../../src/agent/scripted/index.js";
import { drive } from "./driven.js";

const CTRL_C = "\x03";
const CTRL_D = "\x04";

function gate() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open });
}

test("chat -m prints only the answer on stdout, and a key or an id continues the conversation", async () => {
  const { drover, ok, client } = await drive({
    script: ({ userTexts }) => [progress("Thinking."), say(`Heard ${userTexts.join(", ")}.\x1b[2J`)],
  });
  expect(await drover(["chat", "--key", "mine", "-m", "one"])).toMatchObject({
    exitCode: 0,
    stdout: "Heard one.\n",
    stderr: expect.stringMatching(/started\n {2}│ Thinking.\n$/),
  });
  expect(await ok("chat", "--key", "mine", "-m", "two")).toBe("Heard one, two.");
  const [{ id }] = (await client.conversations.list()).items;
  expect(await drover(["chat", id], { input: "three\n" })).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("● Heard one, two, three."),
  });
});

test("an incomplete turn gives exit 1 and no answer, though the agent wrote text", async () => {
  const { drover } = await drive({
    profile: { maxContinuations: 0 },
    script: ({ newOutputs }) => (newOutputs.length > 0 ? progress("Nearly there.") : shell("touch made")),
  });
  const [single, piped] = await Promise.all([
    drover(["chat", "-m", "Go"]),
    drover(["chat"], { input: "Go\n" }),
  ]);
  expect(single).toMatchObject({
    exitCode: 1,
    stdout: "",
    stderr: expect.stringMatching(/│ Nearly there.*Incomplete. There is no answer.*touch made/s),
  });
  expect(piped).toMatchObject({ exitCode: 1, stdout: expect.not.stringContaining("●") });
});

test("Ctrl-C interrupts the turn of chat -m", async () => {
  const { drover, fleet, client } = await drive({ script: () => hang() });
  const asking = drover(["chat", "-m", "Go"]);
  await expect.poll(() => fleet.model.requests).toHaveLength(1);
  await expect.poll(() => asking.seen.stderr).toContain("started");
  asking.kill("SIGINT");
  expect(await asking).toMatchObject({ exitCode: 1, stdout: "" });
  expect((await client.turns.list()).items).toMatchObject([{ status: "interrupted" }]);
});

test("Ctrl-C also ends a turn that no worker has started", async () => {
  const { drover, inTerminal, client } = await drive({ workers: 0 });
  const asking = drover(["chat", "-m", "Go"]);
  await expect.poll(() => asking.seen.stderr).toContain("started");
  asking.kill("SIGINT");
  expect(await asking).toMatchObject({ exitCode: 1, stdout: "" });

  const chat = inTerminal(["chat"]);
  await chat.shows("> ");
  chat.type("Go\r");
  await chat.shows("started");
  await chat.shows('"drover worker"');
  chat.type(CTRL_C);
  await chat.shows("Interrupted.");
  expect((await client.conversations.list({ status: "busy" })).items).toEqual([]);
});

test("in a terminal, a message typed while the agent works is queued, and Ctrl-C interrupts", async () => {
  const typing = gate();
  const todos = [
    { step: "Read the code", status: "completed" },
    { step: "Mend it", status: "in_progress" },
  ];
  const { inTerminal, fleet } = await drive({
    script: ({ lastUserText, newOutputs }) => {
      if (lastUserText !== "first") return say(`Heard ${lastUserText}.`);
      return newOutputs.length > 0 ? hang() : [waitFor(typing), plan(todos)];
    },
  });
  const chat = inTerminal(["chat", "--busy-mode", "queue"]);
  await chat.shows("> ");
  chat.type("first\r");
  await chat.shows("started");
  chat.type("sec");
  await chat.shows("sec");
  typing.open();
  await chat.shows("[x] Read the code");
  await chat.shows("[>] Mend it");
  chat.type("ond\r");
  await chat.shows("queued");
  await expect.poll(() => fleet.model.requests).toHaveLength(2);
  chat.type(CTRL_C);
  await chat.shows("Interrupted. There is no answer.");
  await chat.shows("● Heard second.");
  await chat.shows("[ ] Mend it");
  chat.type(CTRL_C);
  await chat.shows("Come back with: drover chat conv_");
  expect(await chat.exited).toBe(0);
});

test("in a terminal, a pasted message is one, and a steer joins the running turn", async () => {
  const steered = gate();
  const { inTerminal, fleet, client } = await drive({
    profile: { busyMode: "steer" },
    script: ({ index, userTexts }) =>
      index === 0 ? [waitFor(steered), shell("true")] : say(JSON.stringify(userTexts)),
  });
  const chat = inTerminal(["chat"]);
  await chat.shows("> ");
  chat.type("\x1b[200~one\rtwo\x1b[201~\r");
  await expect.poll(() => fleet.model.requests).toHaveLength(1);
  chat.type("three\r");
  await chat.shows("steered");
  steered.open();
  await chat.shows('● ["one\\ntwo","three"]');
  chat.type("/help\r");
  await chat.shows("/exit leaves");
  chat.type(CTRL_D);
  expect(await chat.exited).toBe(0);
  expect((await client.turns.list()).items).toHaveLength(1);
});

test("an approval is answered at the prompt, or with drover approval", async () => {
  const { inTerminal, ok, fleet, client } = await drive({
    profile: { approvals: "ask" },
    script: ({ newOutputs, lastUserText }) =>
      newOutputs.length > 0
        ? say("Over.")
        : escalatedShell(`echo ${lastUserText} >> ${evidence}`, "It is outside"),
  });
  const evidence = join(fleet.folder(), "evidence");
  const chat = inTerminal(["chat"]);
  await chat.shows("> ");
  chat.type("first\r");
  await chat.shows("Allow it? [y/n]");
  chat.type("y\r");
  await chat.shows("● Over.");

  chat.type("second\r");
  await chat.shows("Allow it? [y/n]");
  const [{ id }] = (await client.approvals.list()).items;
  expect(await ok("approval", "list")).toMatch(new RegExp(`^${id}.*echo second.*It is outside`, "s"));
  await ok("approval", "deny", id, "--author", "someone");
  await chat.shows("denied by someone");
  await chat.shows("● Over.");
  expect(fleet.lines(evidence)).toEqual(["first"]);
});
