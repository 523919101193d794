import { z } from "zod";
import type { Page } from "../domain/page.js";
import { Refusal } from "../domain/refusal.js";
import type { StoreContext } from "./context.js";
import { listOf, text } from "./stored.js";

type Kind = "process" | "conversation" | "message" | "turn" | "task" | "approval" | "delivery";

export interface ListQuery {
  limit: number;
  cursor?: string | undefined;
  status?: string | undefined;
  /** A task's board, or the conversation of a process, turn or approval. */
  scope?: string | undefined;
  isOldestFirst?: boolean;
  /** For turns: in the order that they ended. */
  isByEnd?: boolean;
}

export interface Reader<Item> {
  get(id: string): Promise<Item>;
  /** Those that exist, in the order asked for. */
  getMany(ids: string[]): Promise<Item[]>;
  list(query: ListQuery): Promise<Page<Item>>;
  /** The record once `isDone` holds, or as it is when `signal` aborts. */
  waitFor(id: string, isDone: (item: Item) => boolean, signal: AbortSignal): Promise<Item>;
}

const READ_AT_ONCE = 500;

export const notFound = (kind: string, id: string): Refusal =>
  new Refusal(
    "not_found",
    `There is no ${kind} ${id.slice(0, 100)}. Check the id; ended work is removed after the retention time.`,
  );

export function refuseBadCursor({ cursor }: Pick<ListQuery, "cursor">): void {
  if (cursor !== undefined && !/^\d{1,15}$/.test(cursor))
    throw Refusal.ofFields([{ field: "cursor", message: "must be the nextCursor of an earlier page." }]);
}

export function createReader<Item>(
  { run, changes }: StoreContext,
  kind: Kind,
  view: z.ZodType<Item>,
): Reader<Item> {
  const views = listOf(view);
  const page = z.object({ views, nextCursor: text });

  async function getMany(ids: string[]): Promise<Item[]> {
    const items: Item[] = [];
    for (let start = 0; start < ids.length; start += READ_AT_ONCE)
      items.push(...(await run("reads/get", { kind, ids: ids.slice(start, start + READ_AT_ONCE) }, views)));
    return items;
  }

  async function get(id: string): Promise<Item> {
    const [item] = await getMany([id]);
    if (item === undefined) throw notFound(kind, id);
    return item;
  }

  return {
    get,
    getMany,
    async list(query) {
      refuseBadCursor(query);
      const reply = await run("reads/list", { kind, ...query }, page);
      return { items: reply.views, nextCursor: reply.nextCursor };
    },
    waitFor: (id, isDone, signal) => changes.until(id, () => get(id), isDone, signal),
  };
}
