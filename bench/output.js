import { spawn } from "node:child_process";
import { createWriteStream, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { peakResidentMb } from "./rig/proc.js";
import { insist, withRig } from "./rig/rig.js";
import { interleave, timeMs, times } from "./rig/sampling.js";

const MEGABYTES = 100;
const SECRET = "a-secret-that-is-never-printed";
const WATCH = ["BUILD FAILED", { regex: String.raw`error TS\d+` }];
/** How each line of the build log begins. */
const MARKS = { plain: "ok", coloured: "\x1b[32m✓\x1b[0m" };

function writeBuildLog(path, mark) {
  const lines = times(
    20_000,
    (index) =>
      `${mark} [${index}/20000] Compiled src/parts/module-${(index * 7919) % 1000}.ts in ${index % 97} ms\n`,
  );
  writeFileSync(path, Buffer.alloc(MEGABYTES * 1e6, lines.join("")));
}

const perSecond = async (work) => (MEGABYTES / (await timeMs(work))) * 1000;

async function print({ client }, conversationId, logs) {
  const { id } = await client.processes.create({
    command: ["cat", ...logs],
    conversationId,
    watchPatterns: WATCH,
  });
  const ended = await client.processes.wait(id);
  const lastByte = logs.length * MEGABYTES * 1e6 - 1;
  const end = await client.processes.log(id, { offset: lastByte });
  insist(ended.exitCode === 0 && end.nextOffset > lastByte, { ended, end });
}

/** With an encoding, the bytes become text and bytes again, which any masking of text must do. */
function pipeToFile(log, encoding) {
  const { stdout } = spawn("cat", [log]);
  return pipeline(encoding ? stdout.setEncoding(encoding) : stdout, createWriteStream(`${log}.copy`));
}

async function speedRows(fleet, conversationId, kind, log) {
  const baseline = () => perSecond(() => pipeToFile(log));
  const masked = () => perSecond(() => print(fleet, conversationId, [log]));
  const decoded = () => perSecond(() => pipeToFile(log, "utf8"));
  return [
    {
      name: `${MEGABYTES} MB of ${kind} output, masked and watched; baseline: piped to a file by Node`,
      unit: "MB/s",
      ...(await interleave({ rounds: 9 }, { drover: masked, baseline })),
      target: { atLeast: 0.5, ofRatio: true },
    },
    {
      name: "The bound on that: the baseline, if it only reads the bytes as text",
      unit: "MB/s",
      ...(await interleave({ rounds: 9 }, { drover: decoded, baseline })),
    },
  ];
}

export const measure = () =>
  withRig(
    { settings: { redact: { env: ["BENCH_SECRET"] } }, env: { BENCH_SECRET: SECRET } },
    async ({ fleet }) => {
      const [worker] = await Promise.all([fleet.startWorker(), fleet.startServer(), fleet.startDispatcher()]);
      const { id: conversationId } = await fleet.client.conversations.create();
      const log = join(fleet.root, "build.log");
      const rows = [];
      for (const [kind, mark] of Object.entries(MARKS)) {
        writeBuildLog(log, mark);
        rows.push(...(await speedRows(fleet, conversationId, kind, log)));
      }

      const peakMb = peakResidentMb(worker.pid);
      await print(
        fleet,
        conversationId,
        times(20, () => log),
      );
      return [
        ...rows,
        {
          name: `The worker's peak memory with ${20 * MEGABYTES} MB from one command; baseline: with ${MEGABYTES} MB`,
          unit: "MB",
          drover: [peakResidentMb(worker.pid)],
          baseline: [peakMb],
        },
      ];
    },
  );
