import { setTimeout as sleep } from "node:timers/promises";

/** Only a fleet that is stuck takes this long over any one step, however loaded the machine. */
export const PATIENCE_MS = 90_000;

/** Asks until `find` gives something. An error counts as "not yet", since the server or Redis may be down. */
export async function until(what, find, everyMs = 100) {
  const deadlineMs = performance.now() + PATIENCE_MS;
  let lastError;
  while (performance.now() < deadlineMs) {
    try {
      const found = await find();
      if (found) return found;
    } catch (error) {
      lastError = error;
    }
    await sleep(everyMs);
  }
  throw new Error(`Gave up waiting for ${what}. ${lastError?.message ?? ""}`);
}
