import type { Config } from "./config.js";

/** How often to look for what has expired: a tenth of the retention time, between a second and a minute. */
export const upkeepEveryMs = ({ retentionMs }: Config): number =>
  Math.min(Math.max(retentionMs / 10, 1000), 60_000);
