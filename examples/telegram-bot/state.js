import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";

/**
 * What the chats have been shown. The work itself is all in Drover.
 * @typedef {object} Shown
 * @property {{ id: string, cursor: string, endedAt: string } | null} last The last turn that was dealt with in full.
 * @property {{ turnId: string, parts: number } | null} partial How much of the next one was.
 * @property {Record<string, { chatId: number, messageId: number }>} buttons The approvals whose buttons are live.
 * @property {Record<string, string>} waits The last wait that each chat was told of.
 * @typedef {Shown & { save(): void }} State
 */

/** @type {(file: string) => State} */
export function openState(file) {
  /** @type {State} */
  const state = {
    last: null,
    partial: null,
    buttons: {},
    waits: {},
    ...read(file),
    // A kill leaves the old file or the new one, never half of one.
    save() {
      writeFileSync(`${file}.new`, JSON.stringify(state), { flush: true });
      renameSync(`${file}.new`, file);
    },
  };
  // A file that cannot be written must stop the bot before it sends what it could not record.
  state.save();
  return state;
}

/** @type {(file: string) => Partial<Shown>} */
function read(file) {
  if (!existsSync(file)) return {};
  const text = readFileSync(file, "utf8");
  try {
    const shown = JSON.parse(text);
    if ("last" in shown && "buttons" in shown) return shown;
  } catch {
    // Refused below.
  }
  throw new Error(
    `${file} is not this bot's state. Name another file in TELEGRAM_STATE_FILE, or delete it: the bot then sends again every answer that Drover still keeps.`,
  );
}
