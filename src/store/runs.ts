import { z } from "zod";
import type { Outcome, Settled } from "../domain/outcome.js";
import { outcomeKindSchema } from "../domain/run.js";
import { workSchema, type Work } from "./assignments.js";
import type { StoreContext } from "./context.js";
import { jobSchema, type OutboxJob } from "./scripts.js";
import { flag, isWritten, listOf, nothing, text } from "./stored.js";

export type Start =
  | { kind: "started"; work: Work; departures: number }
  /** The run ended at the check: its state had changed, or it must wait. */
  | { kind: "ended"; outcome: Settled }
  /** The run has already started or ended; or it was given a job in another lane; or this worker has no lease. */
  | { kind: "repeated" | "moved" | "expelled" };

const orders = z.object({
  kind: z.literal("orders"),
  nudges: z.number(),
  stop: text,
  hasInput: flag,
  turnId: text,
  isInterrupted: flag,
  steers: listOf(z.object({ id: z.string(), text: z.string() })),
});
export type Orders = z.infer<typeof orders>;

export interface OutputBatch {
  chunks: Buffer[];
  skippedBytes: number;
  matches: string[];
}

const input = z.object({ number: z.number(), text: z.string(), eof: flag });

export interface OutboxPage {
  jobs: OutboxJob[];
  hasMore: boolean;
  /** Passed back, it goes on with the same pass. */
  seenBefore: number;
  /** Redis's time. */
  now: number;
}

export interface RunStore {
  /** The start check. `claim` is unique to this delivery of the job. */
  start(runId: string, workerId: string, claim: string): Promise<Start>;
  /** `lastOutput` is appended in the same step. With `claim`, only that start of the run can be settled. */
  settle(runId: string, outcome: Outcome, lastOutput?: Buffer[], claim?: string): Promise<Settled>;
  /** `write` numbers a run's appends. False if the run was replaced. */
  appendOutput(runId: string, write: number, batch: OutputBatch): Promise<boolean>;
  /** Null if the run was replaced. */
  readOrders(runId: string): Promise<Orders | null>;
  takeInput(runId: string, given: number): Promise<z.infer<typeof input>[]>;
  /** The entries that nobody has looked at for `restMs`. */
  inspectOutbox(query: { limit: number; restMs: number; seenBefore?: number }): Promise<OutboxPage>;
  reissue(job: OutboxJob): Promise<void>;
  /** Null while it has not ended. */
  readOutcome(runId: string): Promise<Settled | "forgotten" | null>;
}

const settled = z.object({ kind: outcomeKindSchema, reason: text, isFailure: z.boolean() });

const start = z.union([
  z.looseObject({ kind: z.literal("started"), departures: z.number() }).transform((reply) => ({
    kind: reply.kind,
    departures: reply.departures,
    work: workSchema.parse(reply),
  })),
  z.object({ kind: z.literal("ended"), outcome: settled }),
  z.object({ kind: z.enum(["repeated", "moved", "expelled"]) }),
]);

const maybeOrders = z.union([orders, z.object({ kind: z.literal("fenced") }).transform(() => null)]);
const inputs = z.object({ inputs: listOf(input) }).transform((reply) => reply.inputs);
const outboxPage = z.object({
  jobs: listOf(jobSchema),
  hasMore: z.boolean(),
  seenBefore: z.number(),
  now: z.number(),
});

export function createRunStore({ run, link, redactor }: StoreContext): RunStore {
  return {
    start: (runId, workerId, claim) => run("runs/start", { runId, workerId, claim }, start),
    settle: (runId, outcome, blobs, claim) =>
      run("runs/settle", { runId, claim, outcome: redactor.value(outcome) }, settled, { blobs }),
    appendOutput: (runId, write, { chunks, ...batch }) =>
      run("runs/append-output", { runId, write, ...batch }, isWritten, { blobs: chunks }),
    readOrders: (runId) => run("runs/read-orders", { runId }, maybeOrders),
    takeInput: (runId, given) => run("processes/take-input", { runId, given }, inputs),
    inspectOutbox: (query) => run("runs/inspect-outbox", query, outboxPage),
    reissue: ({ runId, id }) => run("runs/reissue", { runId, jobId: id }, nothing),
    async readOutcome(runId) {
      const [state, kind, reason, isFailure] = await link.send((redis) =>
        redis.hmget(link.key("run", runId), "state", "outcome", "reason", "isFailure"),
      );
      if (state !== "ended") return state === null ? "forgotten" : null;
      return settled.parse({ kind, reason: reason ?? undefined, isFailure: isFailure !== null });
    },
  };
}
