import { z } from "zod";
import { deliverySchema, type Delivery } from "../domain/delivery.js";
import type { FleetEvent } from "../domain/events.js";
import type { StoreContext } from "./context.js";
import { createReader, type Reader } from "./reader.js";
import { count, listOf, maybe, nothing, text, time } from "./stored.js";

/** A webhook as the store knows it: nothing here gives its address away. */
export interface WebhookName {
  webhookId: string;
  url: string;
}

const jobSchema = z.object({ id: z.string(), name: z.string() });
export type DeliveryJob = z.infer<typeof jobSchema>;

const pendingSchema = z.object({
  webhookId: z.string(),
  type: z.string(),
  eventId: z.string(),
  eventAt: time,
  /** The event's record, as JSON. */
  data: z.string(),
  attempts: count,
  /** Those before it was last retried by hand. */
  earlierAttempts: count,
});
export type PendingDelivery = z.infer<typeof pendingSchema>;

export interface Attempt {
  number: number;
  error: string | null;
  retryInMs: number | null;
}

export interface DeliveryStore extends Reader<Delivery> {
  /** The last fleet event that the webhook has been given. Asking for the first time starts it now. */
  readCursor(webhook: WebhookName): Promise<{ cursor: string; hasMore: boolean }>;
  keepCursors(webhookIds: string[]): Promise<void>;
  /** Stores a delivery for each of `events`, unless the cursor is no longer at `from`. */
  accept(webhook: WebhookName, from: string, to: string, events: FleetEvent[]): Promise<DeliveryJob[]>;
  /** Null once it has ended. */
  readPending(id: string): Promise<PendingDelivery | null>;
  recordAttempt(id: string, attempt: Attempt): Promise<void>;
  retry(id: string): Promise<DeliveryJob>;
  overdue(limit: number): Promise<DeliveryJob[]>;
}

const jobs = listOf(jobSchema);
const cursor = z.object({ cursor: z.string(), hasMore: z.boolean() });
const view = z
  .object({
    record: z.object({
      ...deliverySchema.shape,
      attempts: count,
      error: text,
      nextAttemptAt: maybe(time),
      createdAt: time,
    }),
  })
  .transform(({ record }) => record);

export function createDeliveryStore(context: StoreContext): DeliveryStore {
  const { run, link } = context;
  return {
    ...createReader(context, "delivery", view),
    readCursor: ({ webhookId, url }) => run("webhooks/read-cursor", { webhookId, url }, cursor),
    keepCursors: (ids) => run("webhooks/keep-cursors", { webhookIds: ids.join(" ") }, nothing),
    accept({ webhookId, url }, from, to, fleetEvents) {
      const events = fleetEvents.map(({ id, type, data }) => ({ id, type, data: JSON.stringify(data) }));
      return run("webhooks/accept", { webhookId, url, from, to, events }, jobs);
    },
    async readPending(id) {
      const record = await link.send((redis) => redis.hgetall(link.key("delivery", id)));
      return record.status === "pending" ? pendingSchema.parse(record) : null;
    },
    recordAttempt: (id, attempt) => run("webhooks/record-attempt", { id, ...attempt }, nothing),
    retry: (id) => run("webhooks/retry", { id }, jobSchema),
    overdue: (limit) => run("webhooks/overdue", { limit }, jobs),
  };
}
