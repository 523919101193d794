import type { Command } from "commander";
import type { Client } from "../../client/client.js";
import type { Log } from "../../domain/process.js";
import { connect } from "../connect.js";
import { clientCommand, wholeNumber } from "../flags.js";
import { hint, show, stdout, toJson, type JsonFlag, type Output } from "../terminal/output.js";
import { count, outputText } from "../terminal/text.js";
import { outageReporter } from "./lasting.js";

/** The start of an escape sequence at the very end of a piece, which the next piece will complete. */
// oxlint-disable-next-line no-control-regex
const OPEN_SEQUENCE = /\x1b(\[[0-?]{0,64}[ -/]{0,4}|\][^\x07\x1b\n]{0,2048}\x1b?|[ -/]{0,4})$|\r$/;

/** Writes a command's output. Of its escape sequences only colours get through, and none outlasts it. */
export async function printLog(pieces: AsyncIterable<Log>, out: Output): Promise<void> {
  const clean = (text: string): string => outputText(text, out.hasColor);
  let held = "";
  let isMidLine = false;
  const write = async (text: string): Promise<void> => {
    if (text === "") return;
    isMidLine = !text.endsWith("\n");
    await out.write(text);
  };
  try {
    for await (const piece of pieces) {
      const text = held + piece.text;
      held = OPEN_SEQUENCE.exec(text)?.[0] ?? "";
      if (piece.droppedBytes > 0) {
        hint(`${isMidLine ? "\n" : ""}[${count(piece.droppedBytes, "byte")} of output were not kept]`);
      }
      await write(clean(text.slice(0, text.length - held.length)));
    }
    await write(clean(held));
  } finally {
    if (out.hasColor) await out.write("\x1b[0m");
    if (out.isTerminal && isMidLine) out.line();
  }
}

type LogSource = Client["processes"] | Client["tasks"];

async function* storedLog(source: LogSource, id: string, start: number): AsyncGenerator<Log, void> {
  for (let offset = start; ;) {
    const piece = await source.log(id, { offset });
    if (piece.nextOffset === offset) return;
    yield piece;
    offset = piece.nextOffset;
  }
}

interface LogFlags extends JsonFlag {
  follow?: boolean;
  raw?: boolean;
  offset: number;
}

async function showLog(source: LogSource, id: string, flags: LogFlags): Promise<void> {
  const { offset } = flags;
  // Following waits for a server that is away, which is right only if it was there to begin with.
  if (flags.follow) await source.get(id);
  const pieces = flags.follow
    ? source.follow(id, { offset, onState: outageReporter() })
    : storedLog(source, id, offset);
  if (!flags.json && !flags.raw) return printLog(pieces, stdout);

  const whole: Log = { text: "", nextOffset: offset, droppedBytes: 0 };
  for await (const piece of pieces) {
    if (!flags.json) await stdout.write(piece.text);
    else if (flags.follow) await stdout.write(`${toJson(piece)}\n`);
    else whole.text += piece.text;
    whole.nextOffset = piece.nextOffset;
    whole.droppedBytes += piece.droppedBytes;
  }
  if (!flags.follow) show(flags, whole, () => []);
}

export function addLogCommand(parent: Command, kind: "processes" | "tasks", description: string): void {
  clientCommand(parent, "log <id>", description)
    .option("-f, --follow", "keep printing until it is over")
    .option("--offset <bytes>", "start here", wholeNumber(0), 0)
    .option("--raw", "as it is stored, escape sequences and all")
    .action((id: string, flags: LogFlags) => showLog(connect()[kind], id, flags));
}
