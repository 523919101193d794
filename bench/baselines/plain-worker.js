// What one writes on outgrowing a script: a BullMQ worker that runs each command with execa and stores its output.
import { Worker } from "bullmq";
import { execa } from "execa";
import { Redis } from "ioredis";

const [url, queue, concurrency] = process.argv.slice(2);

const worker = new Worker(
  queue,
  async ({ data: [file, ...args] }) => {
    const { all, exitCode } = await execa(file, args, { all: true });
    return { output: all, exitCode };
  },
  { connection: new Redis(url, { maxRetriesPerRequest: null }), concurrency: Number(concurrency) },
);
await worker.waitUntilReady();
process.on("disconnect", () => process.exit());
process.send("ready");
