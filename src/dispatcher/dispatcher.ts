import { setMaxListeners } from "node:events";
import { messageOf } from "../domain/refusal.js";
import type { Backend } from "../queues/backend.js";
import { dispatchTasks } from "./dispatch-tasks.js";
import type { Duty, DutyFactory } from "./duty.js";
import { expire } from "./expire.js";
import { fireSchedules } from "./fire-schedules.js";
import { fireTimers } from "./fire-timers.js";
import { reapWorkers } from "./reap-workers.js";
import { repairOutbox } from "./repair-outbox.js";
import { sweepJobs } from "./sweep-jobs.js";

/** In the order of a full pass: what makes tasks ready comes before `dispatchTasks`. */
const DUTIES: DutyFactory[] = [
  reapWorkers,
  fireTimers,
  fireSchedules,
  dispatchTasks,
  repairOutbox,
  sweepJobs,
  expire,
];

const TICK_MS = 1000;

export interface Dispatcher {
  /** Starts no further tick. One that waits for Redis ends when the backend is closed. */
  stop(): Promise<void>;
}

/** One full pass. A duty that fails does not keep the others from their turn. */
export async function dispatchOnce(backend: Backend): Promise<void> {
  const errors: unknown[] = [];
  for (const createDuty of DUTIES)
    await createDuty(backend)
      .tick({ isFull: true })
      .catch((error: unknown) => errors.push(error));
  if (errors.length > 0) throw errors[0];
}

/** Each duty ticks by itself, so that a slow one holds up no other. */
export function startDispatcher(backend: Backend): Dispatcher {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const loops = DUTIES.map((createDuty) => keepTicking(createDuty(backend), backend, stopping.signal));
  return {
    async stop() {
      stopping.abort();
      const patience = new Promise((resolve) => setTimeout(resolve, TICK_MS).unref());
      await Promise.race([Promise.all(loops), patience]);
    },
  };
}

async function keepTicking(duty: Duty, { store, log }: Backend, signal: AbortSignal): Promise<void> {
  let wake = (): void => {};
  const unwatch = duty.wakeOn === undefined ? null : await store.changes.watch(duty.wakeOn, () => wake());
  signal.addEventListener("abort", () => wake());
  let lastProblem = "";
  while (!signal.aborted) {
    const woken = new Promise<void>((resolve) => (wake = resolve));
    const timer = setTimeout(wake, duty.everyMs ?? TICK_MS);
    try {
      await duty.tick({ isFull: false });
      lastProblem = "";
    } catch (error) {
      if (!signal.aborted && messageOf(error) !== lastProblem)
        log.warn(
          { event: "duty.failed", duty: duty.name, reason: messageOf(error) },
          "A duty failed, and will be tried again",
        );
      lastProblem = messageOf(error);
    }
    await woken;
    clearTimeout(timer);
  }
  unwatch?.();
}
