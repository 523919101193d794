import { z } from "zod";
import type { HistoryEntry, HistoryItem } from "../../domain/history.js";

/** Stored when the context overflows, so that the next session compacts first, on whichever worker. No model sees it. */
export const CONTEXT_FULL: HistoryItem = { type: "drover_context_full" };

const metadataSchema = z.object({ content_item_kinds: z.array(z.string()) });

const hasKind = (item: HistoryItem, pattern: RegExp): boolean =>
  metadataSchema
    .safeParse(item.internal_chat_message_metadata_passthrough)
    .data?.content_item_kinds.some((kind) => pattern.test(kind)) ?? false;

/** Instructions and surroundings, which every session adds afresh. */
export const isCodexContext = (item: HistoryItem): boolean =>
  item.role === "developer" ||
  item.type === "configuration_update" ||
  hasKind(item, /^(environments|agents_md)\./);

/** The echo of an input or a steer, which the worker stores by itself. */
export const isInputEcho = (item: HistoryItem): boolean => item.role === "user" && hasKind(item, /^user\./);

export const isCall = (item: HistoryItem): boolean =>
  item.type === "function_call" || item.type === "custom_tool_call";

export const isCallOutput = (item: HistoryItem): boolean =>
  item.type === "function_call_output" || item.type === "custom_tool_call_output";

const isOfType = (entry: HistoryEntry, type: unknown): boolean =>
  entry.kind === "item" && entry.item.type === type;

export const isContextFull = (history: HistoryEntry[]): boolean =>
  history.some((entry) => isOfType(entry, CONTEXT_FULL.type));

export const hasReasoning = (history: HistoryEntry[]): boolean =>
  history.some((entry) => isOfType(entry, "reasoning"));

/** Ids go too: a provider refuses an item whose id ties it to reasoning that is missing. */
export const withoutReasoning = (history: HistoryEntry[]): HistoryEntry[] =>
  history
    .filter((entry) => !isOfType(entry, "reasoning"))
    .map((entry) => {
      if (entry.kind === "input") return entry;
      const { id: _id, ...item } = entry.item;
      return { kind: "item", item };
    });

export const toInjectedItems = (history: HistoryEntry[]): HistoryItem[] =>
  history
    .filter((entry) => !isOfType(entry, CONTEXT_FULL.type))
    .map((entry) =>
      entry.kind === "item"
        ? entry.item
        : { type: "message", role: "user", content: [{ type: "input_text", text: entry.text }] },
    );
