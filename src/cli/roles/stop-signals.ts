export interface StopSignals {
  /** The first SIGTERM, SIGINT or SIGHUP: finish in good order. */
  stop: AbortSignal;
  /** The second: hand everything back now. */
  hurry: AbortSignal;
  /** Stops as the first signal would. */
  stopNow: () => void;
}

/** Under `npm start` one Ctrl-C arrives twice, from the terminal and from npm. */
const ECHO_MS = 500;

/** A third signal exits at once, and leaves the children to the keeper. */
export function listenForStop(): StopSignals {
  const stop = new AbortController();
  const hurry = new AbortController();
  let lastMs = -Infinity;

  function onSignal(): void {
    if (performance.now() - lastMs < ECHO_MS) return;
    lastMs = performance.now();
    if (hurry.signal.aborted) process.exit(1);
    (stop.signal.aborted ? hurry : stop).abort();
  }
  for (const name of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(name, onSignal);
  return { stop: stop.signal, hurry: hurry.signal, stopNow: () => stop.abort() };
}

/** Resolves when `signal` aborts, or at once if it has. */
export const aborted = (signal: AbortSignal): Promise<void> =>
  new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener("abort", () => resolve(), { once: true });
  });
