import type { IncomingHttpHeaders } from "node:http";
import { z } from "zod";

const contentSchema = z.union([z.string(), z.array(z.looseObject({ text: z.string().optional() }))]);

const toolSchema = z.looseObject({
  type: z.string(),
  name: z.string().optional(),
  tools: z.array(z.looseObject({ name: z.string() })).optional(),
});

const itemSchema = z.looseObject({
  type: z.string().optional(),
  role: z.string().optional(),
  call_id: z.string().nullish(),
  content: contentSchema.nullish(),
  output: contentSchema.optional(),
  tools: z.array(toolSchema).optional(),
});
type Item = z.infer<typeof itemSchema>;

const bodySchema = z.looseObject({ input: z.array(itemSchema), tools: z.array(toolSchema).nullish() });

export interface ToolOutput {
  callId: string;
  text: string;
}

/** What Codex asked of the model. */
export interface ModelRequest {
  /** 0 for the first request. */
  index: number;
  /** Every user message, without the context that Codex adds by itself. */
  userTexts: string[];
  lastUserText: string;
  toolOutputs: ToolOutput[];
  /** The outputs after the newest user message. */
  newOutputs: ToolOutput[];
  toolNames: string[];
  isCodeMode: boolean;
  /** Whether Codex is asking for a summary of the conversation. */
  isCompaction: boolean;
  body: z.infer<typeof bodySchema>;
  headers: IncomingHttpHeaders;
}

const textOf = (content: Item["content"]): string =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");

const isUserText = (item: Item): boolean =>
  item.role === "user" && !/^(<environment_context>|<turn_aborted>|# AGENTS\.md)/.test(textOf(item.content));

const outputsOf = (items: Item[]): ToolOutput[] =>
  items
    .filter((item) => item.type?.endsWith("_call_output"))
    .map((item) => ({ callId: item.call_id ?? "", text: textOf(item.output) }));

export function describeRequest(json: unknown, headers: IncomingHttpHeaders, index: number): ModelRequest {
  const body = bodySchema.parse(json);
  const userTexts = body.input.filter(isUserText).map((item) => textOf(item.content));
  const toolNames = [body, ...body.input]
    .flatMap((holder) => holder.tools ?? [])
    .flatMap((tool) => tool.tools?.map(({ name }) => name) ?? tool.name ?? tool.type);
  return {
    index,
    userTexts,
    lastUserText: userTexts.at(-1) ?? "",
    toolOutputs: outputsOf(body.input),
    newOutputs: outputsOf(body.input.slice(body.input.findLastIndex(isUserText) + 1)),
    toolNames,
    isCodeMode: toolNames.includes("exec"),
    isCompaction: /"request_kind":\s*"compaction"/.test(String(headers["x-codex-turn-metadata"])),
    body,
    headers,
  };
}
