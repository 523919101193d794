import type { ConnectionState } from "../../client/waiting.js";
import { EXIT } from "../failure.js";
import { hint, stderr } from "../terminal/output.js";
import { oneLine } from "../terminal/text.js";

/** Says when the server goes and comes back, and nothing while all is well. */
export function outageReporter(say: (text: string) => void = hint): (state: ConnectionState) => void {
  let isAway = false;
  return (state) => {
    if (state === "reconnecting" && !isAway) say("Lost the server. Reconnecting…");
    if (state === "live" && isAway) say("Reconnected.");
    isAway = state === "reconnecting";
  };
}

export function reasonReporter(): (reason: string | null) => void {
  let last: string | null = null;
  return (reason) => {
    if (reason && reason !== last) stderr.line(stderr.paint("yellow", `  … ${oneLine(reason)}`));
    last = reason;
  };
}

/** Until the result is known, leaving early is no success. Ctrl-C ends the watching, and not the work. */
export function beginWatching(howToReturn: string): void {
  process.exitCode = EXIT.failed;
  process.once("SIGINT", () => {
    stderr.line();
    hint(`It goes on in the background. ${howToReturn}`);
    process.exit(EXIT.interrupted);
  });
}
