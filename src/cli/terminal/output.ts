const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, magenta: 35, cyan: 36 } as const;
export type Tone = keyof typeof CODES;

/** One of the two standard streams. What is written to it must already be safe for a terminal. */
export class Output {
  constructor(private readonly stream: NodeJS.WriteStream) {}

  get isTerminal(): boolean {
    return this.stream.isTTY;
  }

  /** Nothing is cut short for a pipe or a file. */
  get columns(): number {
    return this.isTerminal ? this.stream.columns || 80 : Infinity;
  }

  get hasColor(): boolean {
    const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
    if (NO_COLOR) return false;
    return FORCE_COLOR ? FORCE_COLOR !== "0" : this.isTerminal && TERM !== "dumb";
  }

  paint(tone: Tone | undefined, text: string): string {
    return tone && text && this.hasColor ? `\x1b[${CODES[tone]}m${text}\x1b[0m` : text;
  }

  line(text = ""): void {
    this.stream.write(`${text}\n`);
  }

  lines(lines: string[]): void {
    if (lines.length > 0) this.line(lines.join("\n"));
  }

  /** Resolves once the reader has taken it, so that a slow pipe does not fill memory. */
  write(text: string): Promise<void> {
    return new Promise((resolve) => this.stream.write(text, () => resolve()));
  }
}

/** Results. */
export const stdout = new Output(process.stdout);
/** Progress, hints and errors. */
export const stderr = new Output(process.stderr);

/** A role goes on when nobody reads its log any more. */
export function surviveClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE" && error.code !== "EIO") throw error;
    });
  }
}

/** A client command has nothing more to do once `head` has seen enough. */
export function leaveOnClosedPipe(): void {
  process.stdout.on("error", () => process.exit());
}

/** JSON leaves these as they are, though a terminal may obey them. */
const UNESCAPED_CONTROLS = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

export const toJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).replace(
    UNESCAPED_CONTROLS,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export interface JsonFlag {
  json?: boolean;
}

/** Prints a result: as JSON if that was asked for, and else as `view` draws it. */
export function show<Value>(flags: JsonFlag, value: Value, view: (value: Value) => string[]): void {
  stdout.lines(flags.json ? [toJson(value, 2)] : view(value));
}

export const hint = (text: string): void => stderr.line(stderr.paint("dim", text));
