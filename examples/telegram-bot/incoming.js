// From Telegram to Drover. Telegram offers an update again until its handler has returned, and the idempotency keys
// make the repeat harmless. So a message that arrives as the bot is killed reaches the agent once.
import { DroverError } from "drover";
import { Composer } from "grammy";
import { persist, tell } from "./retry.js";
import { keyOf } from "./settings.js";

const HELP =
  "Tell me what to do, also while I work. I report when a long command ends, and ask before I leave my sandbox. /stop interrupts me.";
const RECEIPTS = { steered: "I will take that into account.", queued: "I will get to that next." };

/** @type {(user: import("grammy/types").User | undefined) => string | undefined} */
const nameOf = (user) => user && (user.username ? `@${user.username}` : `Telegram user ${user.id}`);

/**
 * Drover will not take this request. A bad token is another matter: it ends the bot, and the update stays.
 * @param {unknown} error
 * @returns {error is DroverError}
 */
const isRefusal = (error) => error instanceof DroverError && ![401, 403].includes(error.status);

/** @type {(drover: import("drover").Client, settings: import("./settings.js").Settings) => Composer<import("grammy").Context>} */
export function incoming(drover, { chats, profile, workspace }) {
  const composer = new Composer();

  /** @param {import("grammy/types").Chat} chat */
  const conversationOf = ({ id }) =>
    persist(() =>
      drover.conversations.create({ key: keyOf(id), title: `Telegram ${id}`, profile, workspace }),
    );

  /** @param {import("grammy").Context} ctx */
  const once = (ctx) => ({ idempotencyKey: `telegram ${ctx.me.id} ${ctx.update.update_id}` });

  composer.use(async (ctx, next) => {
    if (!ctx.chat) return;
    if (!chats.includes(ctx.chat.id))
      return console.warn(`Ignored chat ${ctx.chat.id}. To allow it, add that id to TELEGRAM_CHATS.`);
    try {
      await next();
    } catch (error) {
      if (!isRefusal(error)) throw error;
      await tell(() => ctx.reply(`That did not reach the agent. ${error.message}`));
    }
  });

  composer.command(["start", "help"], (ctx) => tell(() => ctx.reply(HELP)));

  composer.command("stop", async (ctx) => {
    const { id, status } = await conversationOf(ctx.chat);
    if (status === "idle") return tell(() => ctx.reply("I am not working on anything."));
    return persist(() => drover.conversations.interrupt(id, {}, once(ctx)));
  });

  composer.on("message:text", async (ctx) => {
    const { id } = await conversationOf(ctx.chat);
    const message = { text: ctx.msg.text, author: nameOf(ctx.from), replyTo: ctx.msg.message_id };
    const { status } = await persist(() => drover.conversations.send(id, message, once(ctx)));
    if (status === "started") await tell(() => ctx.replyWithChatAction("typing"));
    else await tell(() => ctx.reply(RECEIPTS[status]));
  });

  composer.on(["message:file", "message:location", "message:contact"], (ctx) =>
    tell(() => ctx.reply("I read only text, so that did not reach the agent.")),
  );

  composer.callbackQuery(/^(allow|deny) (\w+)$/, async (ctx) => {
    const [, word, id] = ctx.match;
    const answer = async () => {
      // A button's data comes from the user's app, so it does not prove whose approval this is.
      const { conversationKey } = await drover.approvals.get(id);
      if (!ctx.chat || conversationKey !== keyOf(ctx.chat.id)) return "That request is not this chat's.";
      const decision = word === "allow" ? "allow" : "deny";
      await drover.approvals.answer(id, { decision, author: nameOf(ctx.from) }, once(ctx));
      return decision === "allow" ? "Allowed." : "Denied.";
    };
    const toast = await persist(answer).catch((error) => {
      if (!isRefusal(error)) throw error;
      return "That request is no longer open.";
    });
    await tell(() => ctx.answerCallbackQuery(toast));
  });

  return composer;
}
