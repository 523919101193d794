import { z } from "zod";
import type { StoreContext } from "./context.js";
import { nothing } from "./stored.js";

const laneState = z.object({ kind: z.enum(["in_use", "has_jobs", "retired"]) }).transform(({ kind }) => kind);

export interface RetentionStore {
  /** Removes a batch of what has been over for `retentionMs` and that nothing needs. Says whether more is due. */
  sweep(retentionMs: number): Promise<boolean>;
  /** Removes a lane that has neither a use nor a job. */
  retireLane(lane: string): Promise<z.infer<typeof laneState>>;
  retirePools(): Promise<void>;
  /** The workspaces whose task, conversation or process no longer exists. */
  ownerlessAmong(workspaceIds: string[]): Promise<string[]>;
}

/** Records of each kind in one script, which keeps Redis from others for a few milliseconds. */
const BUDGET = 150;

const swept = z.object({ hasMore: z.boolean() });

export function createRetentionStore({ run, link }: StoreContext): RetentionStore {
  const owners = (id: string): string[] =>
    ["task", "conversation", "process"].map((kind) => link.key(kind, id));
  return {
    sweep: async (retentionMs) =>
      (await run("retention/sweep", { retentionMs, budget: BUDGET }, swept)).hasMore,
    retireLane: (lane) => run("retention/retire-lane", { lane }, laneState),
    retirePools: () => run("retention/retire-pools", {}, nothing),
    async ownerlessAmong(ids) {
      const found = await link.send((redis) => Promise.all(ids.map((id) => redis.exists(owners(id)))));
      return ids.filter((_, index) => found[index] === 0);
    },
  };
}
