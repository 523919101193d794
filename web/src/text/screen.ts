export interface Line {
  /** Counts from the start of the output. */
  number: number;
  /** Starts with the colours that were in force, so that it can be drawn without the lines before it. */
  text: string;
  /** Drover's own remark, and no output. */
  isNote?: boolean;
}

const ESCAPE = "\x1b";
export const COLOUR = new RegExp(`(${ESCAPE}\\[[\\d;]{0,64}m)`, "g");
const CODES_KEPT = 12;
const LONGEST_LINE = 4000;
export const LINES_KEPT = 50_000;

/** The colour codes that are still in force after `text`. */
function coloursAfter(text: string): string {
  if (!text.includes(ESCAPE)) return "";
  const codes = text.match(COLOUR) ?? [];
  const lastReset = codes.findLastIndex((code) => /^0*m/.test(code.slice(2)));
  return codes
    .slice(lastReset + 1)
    .slice(-CODES_KEPT)
    .join("");
}

/** A carriage return starts the line again, as progress bars expect. A last one waits for what follows it. */
function overwritten(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\r") end--;
  const start = text.lastIndexOf("\r", end - 1) + 1;
  return end === 0 ? text.slice(0, 1) : coloursAfter(text.slice(0, start)) + text.slice(start, end + 1);
}

/** Turns output, in pieces cut anywhere, into lines. It keeps the latest `LINES_KEPT`. */
export class Screen {
  #closed: Line[] = [];
  #open = "";
  #count = 0;
  #lines: Line[] | null = null;

  get lines(): Line[] {
    const hasOpenLine = this.#open.replace(COLOUR, "") !== "";
    this.#lines ??= this.#closed.concat(hasOpenLine ? { number: this.#count, text: this.#open } : []);
    return this.#lines;
  }

  write(output: string): void {
    for (const [index, piece] of output.split("\n").entries()) {
      if (index > 0) this.#close(this.#open);
      this.#open = overwritten(this.#open + piece);
      while (this.#open.length > LONGEST_LINE) this.#wrap();
    }
    this.#closed = this.#closed.slice(-LINES_KEPT);
    this.#lines = null;
  }

  note(text: string): void {
    if (this.#open !== "") this.#close(this.#open);
    this.#closed.push({ number: this.#count++, text, isNote: true });
    this.#lines = null;
  }

  #close(text: string): void {
    this.#closed.push({ number: this.#count++, text });
    this.#open = coloursAfter(text);
  }

  /** Cuts neither a colour code nor a surrogate pair in two. */
  #wrap(): void {
    const text = this.#open;
    const escapeAt = text.slice(0, LONGEST_LINE).lastIndexOf(ESCAPE);
    const isInPair = /[\udc00-\udfff]/.test(text.charAt(LONGEST_LINE));
    const cut = escapeAt > LONGEST_LINE - 70 ? escapeAt : LONGEST_LINE - Number(isInPair);
    this.#close(text.slice(0, cut));
    this.#open += text.slice(cut);
  }
}
