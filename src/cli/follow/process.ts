import type { Client } from "../../client/client.js";
import { EXIT } from "../failure.js";
import { show, stderr, stdout, type JsonFlag } from "../terminal/output.js";
import { oneLine } from "../terminal/text.js";
import { describeEnding, hasSucceeded } from "../views/process.js";
import { beginWatching, outageReporter, reasonReporter } from "./lasting.js";
import { printLog } from "./log.js";

/** Streams a process's output, and exits by its result. */
export async function followProcess(client: Client, id: string, flags: JsonFlag): Promise<void> {
  beginWatching(`Stop it with: drover proc kill ${id}`);
  const reportReason = reasonReporter();
  const [ended] = await Promise.all([
    client.processes.wait(id, {
      onState: outageReporter(),
      onProgress: ({ waitingReason }) => reportReason(waitingReason),
    }),
    flags.json ? null : printLog(client.processes.follow(id), stdout),
  ]);
  process.exitCode = hasSucceeded(ended) ? EXIT.done : EXIT.failed;
  show(flags, ended, () => []);
  if (flags.json || hasSucceeded(ended)) return;
  const reason = ended.error ? `: ${oneLine(ended.error)}` : "";
  stderr.line(`${stderr.paint("red", "✗")} ${id} ${describeEnding(ended)}${reason}`);
}
