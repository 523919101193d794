import { z } from "zod";
import { loadConfig } from "../config/load.js";
import type { Config } from "../config/config.js";
import { createRedactor } from "../domain/redaction.js";
import { createLogger } from "../host/logger.js";
import type { OutboxJob } from "../store/scripts.js";
import { createStore } from "../store/store.js";

// The keeper loads this module, and only after its worker has died and the children are gone.

const reportSchema = z.object({ workerId: z.string(), env: z.record(z.string(), z.string()) });

export function deathReportFor(
  config: Config,
  workerId: string,
): { moduleUrl: string; data: z.infer<typeof reportSchema> } {
  const env = { REDIS_URL: config.redis.url, DROVER_NAMESPACE: config.namespace, DROVER_HOME: config.home };
  return {
    moduleUrl: new URL("../../dist/workers/death-report.js", import.meta.url).href,
    data: { workerId, env },
  };
}

/** Reclaims the worker's runs at once. If Redis cannot be reached, the lease runs out instead. */
export async function reportDeath(data: unknown): Promise<void> {
  const { workerId, env } = reportSchema.parse(data);
  const config = loadConfig(env, "/");
  const redactor = createRedactor(config.secrets);
  const log = createLogger("info", (text) => redactor.text(text)).child({ workerId });

  // BullMQ is slow to load, so the runs are reclaimed first. A dispatcher may then be quicker to add their jobs.
  async function addJobs(jobs: OutboxJob[]): Promise<void> {
    const { Lanes } = await import("../queues/lanes.js");
    const lanes = new Lanes(config, log);
    await lanes.add(jobs);
    await lanes.close();
  }

  const store = createStore({ config, log, redactor, duringOutage: "wait", addJobs });
  try {
    await store.connected();
    await store.fleet.leave(workerId, "Its worker died.");
  } finally {
    store.close();
  }
}
