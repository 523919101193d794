import { after, steadyClock } from "../domain/clock.js";

/** Does `wait` with a signal that aborts with `signal`, or after `ms`. */
export async function withDeadline<Value>(
  signal: AbortSignal,
  ms: number,
  wait: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const cancel = after(steadyClock, ms, abort);
  signal.addEventListener("abort", abort);
  if (signal.aborted) abort();
  try {
    return await wait(controller.signal);
  } finally {
    cancel();
    signal.removeEventListener("abort", abort);
  }
}
