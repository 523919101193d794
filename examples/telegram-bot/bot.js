// There is no shutdown code, because the bot may be killed at any moment. grammY's `stop()` would also tell Telegram
// that the update in hand was dealt with, before it has reached Drover.
import { createClient } from "drover";
import { Bot, GrammyError } from "grammy";
import { incoming } from "./incoming.js";
import { outgoing } from "./outgoing.js";
import { persist } from "./retry.js";
import { readSettings } from "./settings.js";
import { openState } from "./state.js";

try {
  const settings = readSettings(process.env);
  const state = openState(settings.stateFile);
  const drover = createClient(settings.drover);
  const { canWrite } = await persist(() => drover.access());
  if (!canWrite) throw new Error("DROVER_TOKEN can only read. Give the bot the write token.");

  const bot = new Bot(settings.botToken, { client: { apiRoot: settings.apiRoot, timeoutSeconds: 60 } });
  bot.botInfo = await persist(() => bot.api.getMe());
  bot.use(incoming(drover, settings));
  // The default handler calls `stop()`. This one ends the bot, and Telegram keeps the update for the next start.
  bot.catch(({ error }) => Promise.reject(error));

  await Promise.all([
    bot.start({
      allowed_updates: ["message", "callback_query"],
      onStart: ({ username }) =>
        console.log(`@${username} is listening. Allowed chats: ${settings.chats.join(", ") || "none yet"}.`),
    }),
    outgoing({ drover, api: bot.api, settings, state }),
  ]);
} catch (error) {
  // The message alone: the causes that grammY attaches can hold the bot's token.
  const isBadToken = error instanceof GrammyError && [401, 404].includes(error.error_code);
  if (isBadToken) console.error("Telegram does not know TELEGRAM_BOT_TOKEN. Copy it again from @BotFather.");
  else console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}
