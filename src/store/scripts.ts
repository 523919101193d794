import { randomUUID } from "node:crypto";
import type { Logger } from "pino";
import { z } from "zod";
import { LIMITS } from "../domain/limits.js";
import { Refusal } from "../domain/refusal.js";
import type { Link } from "./link.js";
import { loadScript } from "./lua.js";
import { listOf, maybe, text } from "./stored.js";

const jobFields = z.object({
  id: z.string(),
  runId: z.string(),
  lane: z.string(),
  name: z.string(),
  priority: maybe(z.number()),
});
export const jobSchema = jobFields.extend({ replaces: maybe(jobFields) });

/** An outbox entry, as the BullMQ job that should carry it. */
export type OutboxJob = z.infer<typeof jobSchema>;

const envelopeSchema = z.object({
  reply: z.unknown(),
  jobs: listOf(jobSchema),
  logs: listOf(
    z.object({
      level: z.enum(["info", "warn", "error"]),
      event: z.string(),
      message: z.string(),
      fields: z.record(z.string(), z.unknown()),
    }),
  ),
});

const refusalSchema = z.object({
  refusal: z.enum(["invalid", "not_found", "conflict", "full"]),
  message: z.string(),
  field: text,
});

const {
  outputHeadBytes,
  outputTailBytes,
  inboxMessages,
  liveProcesses,
  unreadInputBytes,
  agentTasks,
  losses,
} = LIMITS;
const limits = {
  outputHeadBytes,
  outputTailBytes,
  inboxMessages,
  liveProcesses,
  unreadInputBytes,
  agentTasks,
  losses,
};

/** Lua's JSON parser refuses half a surrogate pair, and would read a null as a value. */
const forLua = (_key: string, value: unknown): unknown =>
  typeof value === "string" ? value.toWellFormed() : (value ?? undefined);

export interface ScriptOptions {
  /** Passed as they are, from ARGV[2] on. */
  blobs?: (Buffer | string)[];
  /** Fail at once during an outage, also in a store that otherwise waits. */
  isUrgent?: boolean;
}

/** Runs `lua/NAME.lua`, carries out its effects and parses its reply. A refusal in the reply is thrown. */
export type RunScript = <Reply>(
  name: string,
  args: object,
  reply: z.ZodType<Reply>,
  options?: ScriptOptions,
) => Promise<Reply>;

export function createScripts(
  link: Link,
  log: Logger,
  addJobs: (jobs: OutboxJob[]) => Promise<void>,
): RunScript {
  return async (name, args, replySchema, { blobs = [], isUrgent } = {}) => {
    const { sha, source } = loadScript(name);
    const argv = [link.prefix, JSON.stringify({ ...args, limits, nonce: randomUUID() }, forLua), ...blobs];
    const answer = await link.send(
      (redis) =>
        redis.evalsha(sha, 1, ...argv).catch((error: unknown) => {
          if (error instanceof Error && error.message.startsWith("NOSCRIPT"))
            return redis.eval(source, 1, ...argv);
          throw error;
        }),
      isUrgent,
    );
    const { reply, jobs, logs } = envelopeSchema.parse(JSON.parse(String(answer)));
    for (const { level, event, message, fields } of logs) log[level]({ event, ...fields }, message);
    if (jobs.length > 0) await addJobs(jobs);
    if (typeof reply === "object" && reply !== null && "refusal" in reply) {
      const { refusal, message, field } = refusalSchema.parse(reply);
      throw field === null ? new Refusal(refusal, message) : Refusal.ofFields([{ field, message }]);
    }
    return replySchema.parse(reply);
  };
}
