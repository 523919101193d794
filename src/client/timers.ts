export function pause(delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, delayMs);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** Doubles up to 3 s. The jitter keeps clients from coming back to a restarted server all at once. */
export const backoffMs = (failures: number): number =>
  Math.min(100 * 2 ** failures, 3000) * (0.5 + Math.random() / 2);

export interface Watchdog {
  /** Aborts with the caller's signal, or when a guarded wait takes too long. */
  signal: AbortSignal;
  guard<Value>(waiting: Promise<Value>): Promise<Value>;
  /** Lets go of the caller's signal. */
  release(): void;
  /** Also drops the connection. */
  close(): void;
}

/** Only time spent waiting for the server counts, so a slow reader does not look like a dead connection. */
export function watchdog(patienceMs: number, outer?: AbortSignal): Watchdog {
  const controller = new AbortController();
  const forward = (): void => controller.abort(outer?.reason);
  const release = (): void => outer?.removeEventListener("abort", forward);
  if (outer?.aborted) forward();
  outer?.addEventListener("abort", forward);
  return {
    signal: controller.signal,
    guard(waiting) {
      const giveUp = (): void => controller.abort(new Error(`silent for ${patienceMs / 1000} s`));
      const timer = setTimeout(giveUp, patienceMs);
      return waiting.finally(() => clearTimeout(timer));
    },
    release,
    close() {
      release();
      controller.abort();
    },
  };
}
