import { setTimeout as sleep } from "node:timers/promises";
import { DroverError } from "drover";
import { GrammyError, HttpError } from "grammy";

const LONGEST_PAUSE_MS = 15_000;

/** @param {unknown} error @returns {error is Error} */
const willPass = (error) =>
  error instanceof HttpError ||
  (error instanceof GrammyError && (error.error_code === 429 || error.error_code >= 500)) ||
  (error instanceof DroverError && (error.status === 0 || error.status > 500));

/**
 * Repeats a call for as long as Telegram or Drover is away, or asks for patience.
 * @template Result
 * @param {() => Promise<Result>} call
 * @returns {Promise<Result>}
 */
export async function persist(call) {
  for (let pauseMs = 250; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    try {
      return await call();
    } catch (error) {
      if (!willPass(error)) throw error;
      console.warn(`Will try again: ${error.message}`);
      const askedSeconds = error instanceof GrammyError ? error.parameters.retry_after : undefined;
      await sleep(askedSeconds ? askedSeconds * 1000 : pauseMs);
    }
  }
}

/**
 * Persists with a call to Telegram. One that can never succeed, as in a chat that removed the bot, gives null, so
 * that it holds up no other chat.
 * @template Result
 * @param {() => Promise<Result>} call
 * @returns {Promise<Result | null>}
 */
export const tell = (call) =>
  persist(call).catch((error) => {
    if (!(error instanceof GrammyError && [400, 403].includes(error.error_code))) throw error;
    console.warn(`Telegram refused: ${error.message}`);
    return null;
  });
