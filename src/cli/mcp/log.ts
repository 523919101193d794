import { z } from "zod";
import type { Client } from "../../client/client.js";
import { outputText } from "../terminal/text.js";

const MOST_CHARACTERS = 20_000;
/** A command that prints without end has no last piece. */
const MOST_PIECES = 64;

export const logInput = {
  offset: z.int().min(0).default(0).describe("The nextOffset of an earlier reply, to get only what is new"),
};

/** Reads to the end of the output and keeps the last of it, where a command says how it went. */
export async function readLog(
  source: Client["processes"] | Client["tasks"],
  { id, offset }: { id: string; offset: number },
  options: { signal: AbortSignal },
): Promise<object> {
  let text = "";
  let nextOffset = offset;
  let isTruncated = false;
  for (let pieces = 0; pieces < MOST_PIECES; pieces++) {
    const piece = await source.log(id, { ...options, offset: nextOffset });
    if (piece.nextOffset === nextOffset) break;
    text += piece.text;
    isTruncated ||= piece.droppedBytes > 0 || text.length > MOST_CHARACTERS;
    text = text.slice(-MOST_CHARACTERS);
    nextOffset = piece.nextOffset;
  }
  return { text: outputText(text.toWellFormed(), false), nextOffset, isTruncated };
}
