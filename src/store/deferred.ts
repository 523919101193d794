import type { Deferred } from "../domain/status.js";
import type { StoreContext } from "./context.js";

const LOOKED_AT = 200;

/** Each reason for which work is deferred, with one piece of that work. Only a sample of a long list is read. */
export const readDeferred = ({ link }: StoreContext): Promise<Deferred[]> =>
  link.send(async (redis) => {
    const [, ids] = await redis.sscan(link.key("deferred"), 0, "COUNT", LOOKED_AT);
    const found = await Promise.all(
      ids.sort().map(async (id) => {
        const isTask = id.startsWith("task_");
        const key = link.key(isTask ? "task" : "turn", id);
        const [reason, conversationId = null] = await redis.hmget(key, "waitReason", "conversationId");
        return reason ? [{ reason, taskId: isTask ? id : null, conversationId }] : [];
      }),
    );
    return [...new Map(found.flat().map((one) => [one.reason, one])).values()];
  });
