import { z } from "zod";
import type { Config } from "../config/config.js";
import { describeRedis } from "../config/redis-url.js";
import { Refusal } from "../domain/refusal.js";
import type { StoreContext } from "./context.js";
import type { Link } from "./link.js";

/** Raise it with any change that an older release would misread, and migrate the earlier format when opening. */
export const STORAGE_FORMAT = 1;

const OLDEST_REDIS = 7;
const opened = z.object({ format: z.number(), installationId: z.string() });

/** Refuses a Redis or a store that could not keep the promises. It writes nothing. */
export async function inspectStore(
  link: Link,
  config: Config,
): Promise<{ version: string; isAppendOnly: boolean }> {
  const place = describeRedis(config.redis.url);
  const info = await link.send((redis) => redis.info());
  const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, "m").exec(info)?.[1];

  const version = field("redis_version");
  if (version !== undefined && Number.parseInt(version) < OLDEST_REDIS)
    throw new Refusal(
      "invalid",
      `Redis at ${place} is version ${version}. Upgrade it to ${OLDEST_REDIS} or later.`,
    );
  const policy = field("maxmemory_policy") ?? "noeviction";
  if (policy !== "noeviction")
    throw new Refusal(
      "invalid",
      `Redis at ${place} may evict keys (maxmemory-policy ${policy}), which would lose work. Run "CONFIG SET maxmemory-policy noeviction", and put that in its configuration.`,
    );

  refuseNewer(Number(await link.send((redis) => redis.hget(link.key("meta"), "format"))), config);
  return { version: field("valkey_version") ?? version ?? "", isAppendOnly: field("aof_enabled") !== "0" };
}

/**
 * Inspects the store, marks a new one, and gives the installation's id.
 * A store that comes back empty is given `knownId` again, so that children from before are still recognised.
 */
export async function checkStore(
  { run, link }: StoreContext,
  config: Config,
  knownId: string | null,
): Promise<string> {
  await inspectStore(link, config);
  const { format, installationId } = await run(
    "fleet/open",
    { format: STORAGE_FORMAT, installationId: knownId },
    opened,
  );
  refuseNewer(format, config);
  return installationId;
}

function refuseNewer(format: number, config: Config): void {
  if (format > STORAGE_FORMAT)
    throw new Refusal(
      "invalid",
      `The namespace "${config.namespace}" was written by a newer Drover (storage format ${format}; this one knows ${STORAGE_FORMAT}). Upgrade Drover, or set another DROVER_NAMESPACE.`,
    );
}
