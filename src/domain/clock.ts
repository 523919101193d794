/** Time as a worker's children live it: it stands still while they are frozen. */
export interface Clock {
  nowMs(): number;
}

export const steadyClock: Clock = { nowMs: () => performance.now() };

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Calls back once `clock` has advanced by `delayMs`. Returns the function that cancels it. */
export function after(clock: Clock, delayMs: number, callback: () => void): () => void {
  const dueMs = clock.nowMs() + delayMs;
  const check = (): void => {
    const leftMs = dueMs - clock.nowMs();
    if (leftMs <= 0) callback();
    else timer = setTimeout(check, Math.min(Math.max(leftMs, 10), LONGEST_TIMER_MS));
  };
  let timer = setTimeout(check, Math.min(delayMs, LONGEST_TIMER_MS));
  return () => clearTimeout(timer);
}
