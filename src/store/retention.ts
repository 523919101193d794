import { z } from "zod";
import type { StoreContext } from "./context.js";
import { nothing } from "./stored.js";

const laneState = z.object({ kind: z.enum(["in_use", "has_jobs", "retired"]) }).transform(({ kind }) => kind);

export interface RetentionStore {
  /** Notes the retention time of the fleet's drover.yaml, for a dispatcher that is started without the file. */
  publish(retentionMs: number): Promise<void>;
  /** 0 if none has been. */
  published(): Promise<number>;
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
    publish: (retentionMs) => run("retention/publish", { retentionMs }, nothing),
    published: async () => Number(await link.send((redis) => redis.hget(link.key("meta"), "retentionMs"))),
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
