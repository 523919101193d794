import { tokenOf } from "../git/environment.js";
import { GitFailure } from "../git/run-git.js";
import type { NodeSettings } from "./copy.js";
import { LockLost } from "./lock.js";

/** Turns what git or the disk refused into an ending. Anything else, such as a store that is away, is thrown on. */
export function failureOf(
  node: NodeSettings,
  error: unknown,
  signal: AbortSignal,
): { kind: "failed"; reason: string } {
  const token = tokenOf(node);
  const failed = (reason: string): { kind: "failed"; reason: string } => ({
    kind: "failed",
    reason: node.redact(token === null ? reason : reason.replaceAll(token, "[redacted]")),
  });
  if (signal.aborted) return failed("The run was stopped.");
  if (error instanceof GitFailure || error instanceof LockLost) return failed(error.message);
  if (error instanceof Error && "syscall" in error && ("path" in error || error.syscall === "write")) {
    return failed(`${error.message}. Check the free space and permissions of ${node.home}.`);
  }
  throw error;
}
