import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { createReadStream, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { insist, withRig } from "./rig/rig.js";
import { nowMs, printedMs, times } from "./rig/sampling.js";

const LEASE_MS = 10_000;
const SURVIVAL_MS = 3000;
const SAMPLES = { killed: 7, gone: 5, plain: 3, cancelled: 30 };
/** Longer than BullMQ takes to find a stalled job. */
const PATIENCE_MS = 150_000;

/** A shell with two children. Each start adds a line: its own clock, its parent, and the three pids. */
const treeNoting = (file) => [
  "sh",
  "-c",
  `at=$(date +%s%N); sleep 300 & one=$!; sleep 300 & echo $at $PPID $$ $one $! >> ${file}; wait`,
];

async function startOf({ fleet }, file, number) {
  const deadlineMs = nowMs() + PATIENCE_MS;
  while (fleet.lines(file).length < number && nowMs() < deadlineMs) await sleep(20);
  const line = fleet.lines(file)[number - 1];
  insist(line !== undefined, `start ${number} never came`);
  const [at, parent, ...pids] = line.split(" ");
  return { atMs: printedMs(at), parent: Number(parent), pids: pids.map(Number) };
}

const isAlive = (pid) =>
  existsSync(`/proc/${pid}`) && !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

/** All are stopped first, so that none can act on the death of another. */
function killTogether(pids) {
  for (const signal of ["SIGSTOP", "SIGKILL"]) for (const pid of pids) process.kill(pid, signal);
}

/**
 * One worker runs the tree, and a second stands by. Then the first is killed: alone, or, as when its machine goes,
 * with its keeper and children. `side` says how to start a worker, add the work and end it.
 */
async function failOver(rig, side, isMachineGone) {
  const file = join(rig.fleet.folder(), "starts");
  const doomed = await side.startWorker();
  const work = await side.add(treeNoting(file));
  const first = await startOf(rig, file, 1);
  const heir = await side.startWorker();
  // The death falls anywhere between two heartbeats.
  await sleep(500 + Math.random() * 2000);

  const killedMs = nowMs();
  killTogether(isMachineGone ? [...new Set([doomed.pid, first.parent, ...first.pids])] : [doomed.pid]);
  await sleep(SURVIVAL_MS);
  const survivors = first.pids.filter(isAlive);
  killTogether(survivors);
  const second = await startOf(rig, file, 2);
  await side.end(heir, work, second);
  return { ms: second.atMs - killedMs, survivors: survivors.length };
}

const droverSide = ({ fleet }) => ({
  startWorker: () => fleet.startWorker(),
  add: (command) => fleet.client.processes.create({ command, restartable: true }),
  async end(worker, { id }) {
    await fleet.client.processes.kill(id);
    await worker.kill("SIGTERM");
  },
});

function plainSide({ redisUrl, atEnd }, name) {
  const connection = new Redis(redisUrl);
  atEnd(() => connection.disconnect());
  return {
    async startWorker() {
      const worker = fork(new URL("baselines/plain-worker.js", import.meta.url), [redisUrl, name, 1]);
      atEnd(() => worker.kill());
      await once(worker, "message");
      return worker;
    },
    add: (command) => new Queue(name, { connection }).add("run", command),
    end: (worker, _job, { pids }) => killTogether([worker.pid, ...pids]),
  };
}

/** Every member of the tree holds a pipe open, so its end of file is the moment at which the last is gone. */
async function timeCancel({ fleet: { client, folder } }) {
  const pipe = join(folder(), "pipe");
  execFileSync("mkfifo", [pipe]);
  const { id } = await client.processes.create({
    command: `exec > ${pipe}; sleep 300 & sleep 300 & echo up; wait`,
  });
  const reader = createReadStream(pipe);
  await once(reader, "data");
  const gone = once(reader, "end");
  const startMs = performance.now();
  const [ms] = await Promise.all([gone.then(() => performance.now() - startMs), client.processes.kill(id)]);
  const ended = await client.processes.wait(id);
  insist(ended.status === "killed", ended);
  return ms;
}

async function inTurn(count, sample) {
  const samples = [];
  while (samples.length < count) samples.push(await sample());
  return samples;
}

const pairOf = (name, drover, baseline) => ({
  drover: drover.map((one) => one[name]),
  baseline: baseline.map((one) => one[name]),
});

export const measure = () =>
  withRig({ settings: { lease: `${LEASE_MS}ms` } }, async (rig) => {
    await Promise.all([rig.fleet.startServer(), rig.fleet.startDispatcher()]);
    const plain = (isMachineGone) =>
      Promise.all(
        times(SAMPLES.plain, (at) =>
          failOver(rig, plainSide(rig, `plain-${isMachineGone}-${at}`), isMachineGone),
        ),
      );
    // These three are nearly all waiting, so they share their minute.
    const [plainKilled, plainGone, gone] = await Promise.all([
      plain(false),
      plain(true),
      inTurn(SAMPLES.gone, () => failOver(rig, droverSide(rig), true)),
    ]);
    const killed = await inTurn(SAMPLES.killed, () => failOver(rig, droverSide(rig), false));
    await rig.fleet.startWorker();
    const cancelled = await inTurn(SAMPLES.cancelled, () => timeCancel(rig));

    return [
      {
        name: "Worker SIGKILLed → the work is running on another; baseline: BullMQ + execa, with its defaults",
        unit: "ms",
        ...pairOf("ms", killed, plainKilled),
        target: { atMost: 1000 },
      },
      {
        name: `Worker, keeper and children gone at once → running on another, with a lease of ${LEASE_MS / 1000} s`,
        unit: "ms",
        ...pairOf("ms", gone, plainGone),
        target: { atMost: LEASE_MS + 5000 },
      },
      {
        name: "Cancel over HTTP → a tree of three is gone; BullMQ cannot cancel a job in another process",
        unit: "ms",
        drover: cancelled,
        baseline: null,
        target: { atMost: 100 },
      },
      {
        name: "Children alive 3 s after their worker was killed, of three",
        unit: "processes",
        ...pairOf("survivors", killed, plainKilled),
        target: { atMost: 0 },
      },
    ];
  });
