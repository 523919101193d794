import { setTimeout as sleep } from "node:timers/promises";
import { say, shell } from "../dist/agent/scripted/index.js";
import { startDirectCodex } from "./baselines/direct-codex.js";
import { descendantsOf, proportionalMb, sum } from "./rig/proc.js";
import { insist, withRig } from "./rig/rig.js";
import { field, interleave, timeMs } from "./rig/sampling.js";

const WARM_TURNS = 40;
const LIVE_CONVERSATIONS = 8;
/** What one side still does after its answer must not fall on the other's time. */
const REST_MS = 150;

const SLOW_MODEL_MS = 1000;

/** The model answers at once unless told otherwise, which makes Drover's share as large as it can be. */
const model = { delayMs: 0, askedAtMs: [] };

async function script({ newOutputs }) {
  model.askedAtMs.push(performance.now());
  if (model.delayMs > 0) await sleep(model.delayMs);
  return newOutputs.length === 0 ? shell("echo hello") : say("Done.");
}

const rested = (work) => sleep(REST_MS).then(() => timeMs(work));

/** A turn's time, and its parts on either side of the model's two requests. */
async function timeParts(ask) {
  await sleep(REST_MS);
  model.askedAtMs = [];
  const startMs = performance.now();
  await ask();
  const endMs = performance.now();
  const [firstMs, secondMs] = model.askedAtMs;
  return {
    whole: endMs - startMs,
    before: firstMs - startMs,
    tool: secondMs - firstMs,
    after: endMs - secondMs,
  };
}

async function askDrover(client, { id }) {
  const receipt = await client.conversations.send(id, { text: "Go." });
  const turn = await client.conversations.waitForTurn(id, receipt.id);
  insist(turn.answer === "Done.", turn);
}

async function askDirect(codex) {
  const turn = await codex.ask("Go.");
  insist(turn.status === "completed", turn);
}

async function memoryPerConversation({ fleet }, worker) {
  const usedMb = () => sum([worker.pid, ...descendantsOf(worker.pid)].map(proportionalMb));
  await askDrover(fleet.client, await fleet.client.conversations.create());
  const withOneMb = usedMb();
  for (let live = 1; live < LIVE_CONVERSATIONS; live++)
    await askDrover(fleet.client, await fleet.client.conversations.create());
  return (usedMb() - withOneMb) / (LIVE_CONVERSATIONS - 1);
}

async function redisPerTurn({ fleet: { client }, redisUsage }, conversation) {
  const before = await redisUsage();
  for (let turn = 0; turn < WARM_TURNS; turn++) await askDrover(client, conversation);
  const after = await redisUsage();
  return [
    {
      name: "Redis CPU per turn with one tool call",
      unit: "ms",
      drover: [(after.cpuMs - before.cpuMs) / WARM_TURNS],
    },
    {
      name: "Redis memory per such turn, with its job and events",
      unit: "bytes",
      drover: [(after.bytes - before.bytes) / WARM_TURNS],
    },
  ];
}

export const measure = () =>
  withRig({ script }, async (rig) => {
    const { fleet, backend, atEnd } = rig;
    const [worker] = await Promise.all([fleet.startWorker(), fleet.startServer(), fleet.startDispatcher()]);
    const { client } = fleet;
    const env = {
      PATH: process.env.PATH,
      HOME: fleet.folder("direct"),
      CODEX_HOME: fleet.folder("direct/codex"),
    };
    const startDirect = () => startDirectCodex(backend.config.profiles.default, env, fleet.folder());
    const conversationMb = await memoryPerConversation(rig, worker);

    const conversation = await client.conversations.create();
    const direct = await startDirect();
    atEnd(() => direct.close());
    const warmSides = {
      drover: () => timeParts(() => askDrover(client, conversation)),
      baseline: () => timeParts(() => askDirect(direct)),
    };
    const warm = await interleave({ rounds: WARM_TURNS, warmUp: 10 }, warmSides);
    model.delayMs = SLOW_MODEL_MS;
    const slow = await interleave({ rounds: 9 }, warmSides);
    model.delayMs = 0;
    const redisRows = await redisPerTurn(rig, conversation);

    const first = await interleave(
      { rounds: 20 },
      {
        drover: () => rested(async () => askDrover(client, await client.conversations.create())),
        async baseline() {
          let cold;
          const ms = await rested(async () => askDirect((cold = await startDirect())));
          await cold.close();
          return ms;
        },
      },
    );
    return [
      {
        name: "A warm turn with one tool call, over HTTP; baseline: the app-server driven directly",
        unit: "ms",
        ...field("whole", warm),
        target: { atMost: 1.1, ofRatio: true },
      },
      { name: "Of that, until the model is asked", unit: "ms", ...field("before", warm) },
      { name: "Of that, the tool call", unit: "ms", ...field("tool", warm) },
      { name: "Of that, from the model's answer to the caller", unit: "ms", ...field("after", warm) },
      {
        name: `The same turn, with a model that takes ${SLOW_MODEL_MS} ms a response`,
        unit: "ms",
        ...field("whole", slow),
      },
      {
        name: "A first turn; baseline: a cold app-server",
        unit: "ms",
        ...first,
        target: { atMost: 1.2, ofRatio: true },
      },
      { name: "Memory per live conversation (proportional set size)", unit: "MB", drover: [conversationMb] },
      ...redisRows,
    ];
  });
