import { z } from "zod";
import type { Client } from "../../client/client.js";
import { outputText } from "../terminal/text.js";

const MOST_CHARACTERS = 20_000;

export const logInput = {
  offset: z.int().min(0).default(0).describe("The nextOffset of an earlier reply, to get only what is new"),
};

/** Keeps the end of the output, where a command says how it went. */
export async function readLog(
  source: Client["processes"] | Client["tasks"],
  { id, offset }: { id: string; offset: number },
  options: { signal: AbortSignal },
): Promise<object> {
  const { text, nextOffset, droppedBytes } = await source.log(id, { ...options, offset });
  const isTruncated = droppedBytes > 0 || text.length > MOST_CHARACTERS;
  return { text: outputText(text.slice(-MOST_CHARACTERS).toWellFormed(), false), nextOffset, isTruncated };
}
