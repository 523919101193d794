import { createRequire } from "node:module";
import { destination, pino, type Logger } from "pino";
import type PinoPretty from "pino-pretty";

export type { Logger };

type Redact = (line: string) => string;

/** What could move a cursor, start a line or reorder text. */
const UNSAFE_ON_TERMINAL = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Logs to stderr, synchronously so that no line is lost at exit: JSON, or readable lines on a terminal. */
export function createLogger(level: string, redact: Redact): Logger {
  const stderr = destination({ fd: 2, sync: true });
  // A closed terminal or a full disk must not stop a drain.
  stderr.on("error", () => {});
  const present = process.stderr.isTTY ? terminalFormat() : (json: string): string => `${json}\n`;

  function write(line: string): void {
    let text: string;
    try {
      // Each text is masked by itself: JSON's escapes would hide a secret, and a mask could break the JSON.
      text = present(JSON.stringify(mapTexts(JSON.parse(line), redact)));
    } catch {
      const msg = "A log line was withheld, since it could not be checked for secrets";
      text = present(JSON.stringify({ level: 50, time: Date.now(), event: "log.withheld", msg }));
    }
    stderr.write(text);
  }
  return pino({ level }, { write });
}

function terminalFormat(): (json: string) => string {
  // Loaded only here, since a fleet's processes have no terminal.
  const pretty: typeof PinoPretty = createRequire(import.meta.url)("pino-pretty");
  const format = pretty.prettyFactory({
    colorize: process.stderr.hasColors(),
    ignore: "pid,hostname",
    singleLine: true,
    translateTime: "SYS:HH:MM:ss",
  });
  return (json) => format(mapTexts(JSON.parse(json), harmless));
}

const harmless = (text: string): string =>
  text.replaceAll(UNSAFE_ON_TERMINAL, (character) =>
    character === "\n" ? "\n    " : `<U+${character.charCodeAt(0).toString(16).padStart(4, "0")}>`,
  );

function mapTexts(value: unknown, change: Redact): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, part]) => [change(key), mapTexts(part, change)]),
  );
}
