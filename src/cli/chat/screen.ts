import {
  clearScreenDown,
  createInterface,
  cursorTo,
  moveCursor,
  type Interface,
  type Key,
} from "node:readline";
import { stdout } from "../terminal/output.js";
import { plain } from "../terminal/text.js";

export interface ScreenListener {
  onText(text: string): void;
  onCtrlC(): void;
  /** While the agent works Ctrl-C is for the turn. Otherwise it first clears what was typed. */
  isBusy(): boolean;
  onEnd(): void;
}

export interface Screen {
  /** Whether it can redraw. */
  readonly isLive: boolean;
  /** Adds `lines` for good, and replaces what is drawn below them. */
  draw(lines: string[], live: string[], prompt: string): void;
  close(): void;
}

/** For a pipe or a file: each line read is a message, and lines are only ever added. */
export function plainScreen(listener: ScreenListener): Screen {
  const reader = createInterface({ input: process.stdin, terminal: false, crlfDelay: Infinity });
  const onCtrlC = (): void => listener.onCtrlC();
  reader.on("line", (text) => listener.onText(text)).on("close", () => listener.onEnd());
  process.on("SIGINT", onCtrlC);
  return {
    isLive: false,
    draw: (lines) => stdout.lines(lines),
    close() {
      process.off("SIGINT", onCtrlC);
      reader.close();
    },
  };
}

const BRACKETED_PASTE = { on: "\x1b[?2004h", off: "\x1b[?2004l" };
const UNSENT_LINES_SHOWN = 3;

/**
 * Keeps what the user is typing at the bottom while output goes on above it. The live lines are drawn as part
 * of readline's prompt, so that readline does the wrapping and the counting of rows.
 */
export class LiveScreen implements Screen {
  readonly isLive = true;
  readonly #reader: Interface;
  #live: string[] = [];
  #prompt = "";
  /** The earlier lines of a message that is pasted, or continued with a backslash. */
  #unsent: string[] = [];
  #isPasting = false;
  #isClosed = false;

  constructor(private readonly listener: ScreenListener) {
    this.#reader = createInterface({
      input: process.stdin,
      output: process.stdout,
      terminal: true,
      prompt: "",
    });
    process.stdin.on("keypress", (_text: string, key: Key) => {
      if (key.name === "paste-start" || key.name === "paste-end")
        this.#isPasting = key.name === "paste-start";
    });
    this.#reader
      .on("line", (line) => this.#entered(line))
      .on("SIGINT", () => this.#ctrlC())
      .on("SIGCONT", () => this.#reader.prompt(true))
      .on("close", () => {
        this.#isClosed = true;
        this.#erase(this.#reader.getCursorPos().rows);
        process.stdout.write(BRACKETED_PASTE.off);
        listener.onEnd();
      });
    process.stdout.write(BRACKETED_PASTE.on);
  }

  draw(lines: string[], live: string[], prompt: string): void {
    if (this.#isClosed) return stdout.lines(lines);
    this.#live = live;
    this.#prompt = prompt;
    if (lines.length > 0) {
      const { rows } = this.#reader.getCursorPos();
      this.#erase(rows);
      // Readline begins its redraw by moving up as many rows as it last drew.
      process.stdout.write(`${lines.join("\n")}\n${"\n".repeat(rows)}`);
    }
    this.#redraw();
  }

  close(): void {
    this.#reader.close();
  }

  #redraw(): void {
    const unsent = this.#unsent.slice(-UNSENT_LINES_SHOWN).map((line) => `  ${plain(line)}`);
    const hidden = this.#unsent.length - unsent.length;
    if (hidden > 0) unsent.unshift(stdout.paint("dim", `  (${hidden} more above)`));
    this.#reader.setPrompt([...this.#live, ...unsent, this.#prompt].join("\n"));
    this.#reader.prompt(true);
  }

  #erase(rows: number): void {
    moveCursor(process.stdout, 0, -rows);
    cursorTo(process.stdout, 0);
    clearScreenDown(process.stdout);
  }

  #entered(line: string): void {
    // Readline has left the prompt and the line behind. Taking both for a prompt gives their height.
    this.#reader.setPrompt(this.#reader.getPrompt() + line);
    this.#erase(this.#reader.getCursorPos().rows + 1);
    const isContinued = !this.#isPasting && line.endsWith("\\");
    this.#unsent.push(isContinued ? line.slice(0, -1) : line);
    const message = this.#isPasting || isContinued ? null : this.#unsent.splice(0).join("\n");
    this.#redraw();
    if (message !== null) this.listener.onText(message);
  }

  #ctrlC(): void {
    const hasTyped = this.#reader.line !== "" || this.#unsent.length > 0;
    if (!hasTyped || this.listener.isBusy()) return this.listener.onCtrlC();
    this.#unsent = [];
    this.#reader.write(null, { ctrl: true, name: "e" });
    this.#reader.write(null, { ctrl: true, name: "u" });
    this.#redraw();
  }
}
