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

function writeBuildLog(path) {
  const lines = times(
    20_000,
    (index) =>
      `\x1b[32m✓\x1b[0m [${index}/20000] Compiled src/parts/module-${(index * 7919) % 1000}.ts in ${index % 97} ms\n`,
  );
  writeFileSync(path, Buffer.alloc(MEGABYTES * 1e6, lines.join("")));
}

export const measure = () =>
  withRig(
    { settings: { redact: { env: ["BENCH_SECRET"] } }, env: { BENCH_SECRET: SECRET } },
    async ({ fleet }) => {
      const [worker] = await Promise.all([fleet.startWorker(), fleet.startServer(), fleet.startDispatcher()]);
      const { client } = fleet;
      const log = join(fleet.root, "build.log");
      writeBuildLog(log);
      const { id: conversationId } = await client.conversations.create();

      async function print(copies) {
        const command = ["cat", ...times(copies, () => log)];
        const { id } = await client.processes.create({ command, conversationId, watchPatterns: WATCH });
        const ended = await client.processes.wait(id);
        insist(ended.exitCode === 0 && ended.outputBytes >= copies * MEGABYTES * 1e6, ended);
      }
      const pipeToFile = () =>
        pipeline(spawn("cat", [log]).stdout, createWriteStream(join(fleet.root, "copy.log")));
      const perSecond = async (work) => (MEGABYTES / (await timeMs(work))) * 1000;

      const speed = await interleave(
        { rounds: 9 },
        { drover: () => perSecond(() => print(1)), baseline: () => perSecond(pipeToFile) },
      );
      const peakMb = peakResidentMb(worker.pid);
      await print(20);
      return [
        {
          name: `${MEGABYTES} MB of coloured output, masked and watched; baseline: piped to a file by Node`,
          unit: "MB/s",
          ...speed,
          target: { atLeast: 0.5, ofRatio: true },
        },
        {
          name: `The worker's peak memory with ${20 * MEGABYTES} MB from one command; baseline: with ${MEGABYTES} MB`,
          unit: "MB",
          drover: [peakResidentMb(worker.pid)],
          baseline: [peakMb],
        },
      ];
    },
  );
