import { setTimeout as sleep } from "node:timers/promises";
import { say, shell } from "../dist/agent/scripted/index.js";
import { startDirectCodex } from "./baselines/direct-codex.js";
import { descendantsOf, proportionalMb, sum } from "./rig/proc.js";
import { insist, withRig } from "./rig/rig.js";
import { interleave, timeMs } from "./rig/sampling.js";

const WARM_TURNS = 40;
const LIVE_CONVERSATIONS = 8;
/** What one side still does after its answer must not fall on the other's time. */
const REST_MS = 150;

/** The model answers at once, which makes Drover's share as large as it can be. */
const script = ({ newOutputs }) => (newOutputs.length === 0 ? shell("echo hello") : say("Done."));

const rested = (work) => sleep(REST_MS).then(() => timeMs(work));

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
    const warm = await interleave(
      { rounds: WARM_TURNS, warmUp: 10 },
      {
        drover: () => rested(() => askDrover(client, conversation)),
        baseline: () => rested(() => askDirect(direct)),
      },
    );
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
        ...warm,
        target: { atMost: 1.1, ofRatio: true },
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
