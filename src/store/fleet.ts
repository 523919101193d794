import { z } from "zod";
import type { QueueName } from "../domain/run.js";
import type { StoreContext } from "./context.js";
import { listOf, nothing } from "./stored.js";

export interface WorkerIdentity {
  id: string;
  pid: number;
  host: string;
  node: string;
  pool: string;
  queues: QueueName[];
  concurrency: number;
  leaseMs: number;
}

export interface WorkerState {
  /** The queues whose node lane it takes work from. */
  serves: QueueName[];
  draining: boolean;
}

const renewal = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("expelled") }),
  z.object({
    kind: z.literal("renewed"),
    runs: listOf(z.object({ id: z.string(), claim: z.string(), nudges: z.number() })),
    /** Grows whenever a worker leaves the fleet. */
    departures: z.number(),
  }),
]);
export type Renewal = z.infer<typeof renewal>;

/** How long a worker may be suspect: see `lua/fleet/reap.lua`. */
export interface Patience {
  graceMs: number;
  gapMs: number;
  afterGapMs: number;
}

export interface FleetStore {
  join(worker: WorkerIdentity, state: WorkerState): Promise<void>;
  /** Fails at once during an outage, so that the caller knows when the renewal that counted was sent. */
  renew(worker: WorkerIdentity, state: WorkerState): Promise<Renewal>;
  /** Its children must be gone. Whatever it still holds is lost, for `reason`. */
  leave(id: string, reason: string): Promise<void>;
  /** Removes workers that have stopped renewing their lease. Gives how many are still only suspect. */
  reap(patience: Patience): Promise<number>;
  deadAmong(workerIds: string[]): Promise<string[]>;
  /** Says whether more are due. */
  fireTimers(): Promise<boolean>;
  wakeDeferred(): Promise<void>;
}

/** The share of the lease that a renewal may take. It leaves time to connect again before the children freeze. */
const RENEWAL_PATIENCE = 0.3;
const LEAST_PATIENCE_MS = 1000;

const stateFields = ({ serves, draining }: WorkerState): object => ({ serves: serves.join(" "), draining });

export function createFleetStore({ run, link }: StoreContext): FleetStore {
  return {
    join: ({ id, queues, ...worker }, state) =>
      run(
        "fleet/join",
        { id, fields: { ...worker, queues: queues.join(" "), ...stateFields(state) } },
        nothing,
      ),
    renew: ({ id, leaseMs }, state) =>
      link.expectWithin(
        Math.max(leaseMs * RENEWAL_PATIENCE, LEAST_PATIENCE_MS),
        run("fleet/renew", { id, ...stateFields(state) }, renewal, { isUrgent: true }),
      ),
    leave: (id, reason) => run("fleet/leave", { id, reason }, nothing),
    reap: async (patience) =>
      (await run("fleet/reap", patience, z.object({ suspects: z.number() }))).suspects,
    async deadAmong(workerIds) {
      if (workerIds.length === 0) return [];
      const leases = await link.send((redis) => redis.zmscore(link.key("leases"), ...workerIds));
      return workerIds.filter((_, index) => leases[index] === null);
    },
    fireTimers: async () => (await run("fleet/fire-timers", {}, z.object({ hasMore: z.boolean() }))).hasMore,
    wakeDeferred: () => run("fleet/wake-deferred", {}, nothing),
  };
}
