import type { Command } from "commander";
import { wholeNumber } from "../flags.js";
import type { DispatchFlags } from "../roles/dispatch.js";
import type { UpFlags } from "../roles/up.js";
import type { WorkerFlags } from "../roles/worker.js";

const CONCURRENCY = ["--concurrency <n>", "runs at once, per queue", wholeNumber(1), 8] as const;

export function register(program: Command): void {
  program
    .command("up")
    .description("Run the server, a dispatcher and a worker, with a Redis of their own if need be")
    .option(...CONCURRENCY)
    .action(async (flags: UpFlags) => (await import("../roles/up.js")).up(flags));

  program
    .command("serve")
    .description("Run the HTTP server and the dashboard alone")
    .action(async () => (await import("../roles/serve.js")).serve());

  program
    .command("worker")
    .description("Run a worker")
    .option("--queues <names>", "the queues to serve, with commas", "processes,turns,tasks")
    .option("--pool <name>", "the pool to join", "default")
    .option(...CONCURRENCY)
    .option("--health-port <port>", "serve /healthz and /readyz on this port of DROVER_HOST", wholeNumber(1))
    .option("--once", "carry out one job and exit: 79 if its state had changed, 1 if it failed, else 0")
    .action(async (flags: WorkerFlags) => (await import("../roles/worker.js")).work(flags));

  program
    .command("dispatch")
    .description("Run a dispatcher")
    .option("--once", "make one full pass and exit, for cron")
    .option("--for <duration>", "stay this long, such as 55s")
    .action(async (flags: DispatchFlags) => (await import("../roles/dispatch.js")).dispatch(flags));
}
