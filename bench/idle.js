import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { MAIN } from "../test/support/real-fleet.js";
import { cpuMs, descendantsOf, residentMb, sum } from "./rig/proc.js";
import { withRig } from "./rig/rig.js";
import { interleave, timeMs, times } from "./rig/sampling.js";

/** Node collects what its start left behind within this time. */
const SETTLE_MS = 15_000;
const WINDOW_MS = 10_000;

async function idleWorker({ fleet, redisUsage }) {
  const worker = await fleet.startWorker();
  await sleep(SETTLE_MS);
  const pids = [worker.pid, ...descendantsOf(worker.pid)];
  const samples = { memory: [], cpu: [], redis: [] };
  for (let window = 0; window < 3; window++) {
    const [usedMs, redis] = [sum(pids.map(cpuMs)), await redisUsage()];
    await sleep(WINDOW_MS);
    samples.cpu.push(((sum(pids.map(cpuMs)) - usedMs) / WINDOW_MS) * 100);
    samples.redis.push((((await redisUsage()).cpuMs - redis.cpuMs) / WINDOW_MS) * 100);
    samples.memory.push(sum(pids.map(residentMb)));
  }
  await worker.kill();
  return [
    {
      name: "An idle worker with its keeper: resident memory",
      unit: "MB",
      drover: samples.memory,
      target: { atMost: 200 },
    },
    {
      name: "An idle worker with its keeper: share of a core",
      unit: "%",
      drover: samples.cpu,
      target: { atMost: 1 },
    },
    { name: "Redis with that one idle worker: share of a core", unit: "%", drover: samples.redis },
  ];
}

async function clientCommand({ fleet }) {
  const { client } = await fleet.startServer();
  await client.tasks.import(times(50, (index) => ({ title: `Task ${index}`, hold: true })));
  const node = (args) =>
    timeMs(() => execa(process.execPath, args, { env: fleet.envOf("client"), extendEnv: false }));
  const samples = await interleave(
    { rounds: 30, warmUp: 3 },
    { drover: () => node([MAIN, "task", "list"]), baseline: () => node(["-e", "0"]) },
  );
  return {
    name: "drover task list; baseline: node -e 0",
    unit: "ms",
    ...samples,
    target: { atMost: 4, ofRatio: true },
  };
}

export const measure = () =>
  withRig({}, async (rig) => [...(await idleWorker(rig)), await clientCommand(rig)]);
