import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { onTestFinished } from "vitest";

const ME = { id: 42, is_bot: true, first_name: "Bot", username: "test_bot" };
const USER = { id: 7, is_bot: false, first_name: "Tester", username: "tester" };

export const BOT_TOKEN = "42:token-of-the-mock";
export const refusal = (error_code, description, parameters) => ({
  ok: false,
  error_code,
  description,
  parameters,
});

let updateId = 0;

/**
 * A mock of Telegram's Bot API on loopback. As there, an update is offered until a later offset confirms it, and a
 * blank or overlong message is refused. `intercept(method, body)` may give another reply, or hold one back.
 */
export async function startBotApi() {
  const arrivals = new EventEmitter();
  let messageId = 0;
  const chatOf = (id) => ({ id, type: id < 0 ? "group" : "private" });

  function push(update) {
    api.pending.push({ update_id: ++updateId, ...update });
    arrivals.emit("update");
  }

  const methods = {
    getMe: () => ME,
    deleteWebhook: () => true,
    sendChatAction: () => true,
    answerCallbackQuery: ({ text }) => api.toasts.push(text) > 0,
    async getUpdates({ offset = 0, timeout }) {
      api.pending = api.pending.filter((update) => update.update_id >= offset);
      if (api.pending.length === 0 && timeout) await once(arrivals, "update");
      return api.pending;
    },
    sendMessage(body) {
      const message = { ...body, message_id: ++messageId, date: 1, chat: chatOf(body.chat_id) };
      api.sent.push(message);
      return message;
    },
    editMessageText: ({ message_id, text, reply_markup }) =>
      Object.assign(
        api.sent.find((message) => message.message_id === message_id),
        { text, reply_markup },
      ),
  };

  async function answer(url, body) {
    const [, token, method] = /^\/bot(.*)\/(\w+)$/.exec(url);
    if (token !== BOT_TOKEN) return refusal(401, "Unauthorized");
    const other = await api.intercept(method, body);
    if (other) return other;
    if (
      method === "sendMessage" &&
      (!body.text.trim() || body.text.length > 4096 || !body.text.isWellFormed())
    )
      return refusal(400, "Bad Request: the text is empty, too long or not UTF-8");
    return { ok: true, result: await methods[method](body) };
  }

  const server = createServer(async (request, response) => {
    const reply = await answer(request.url, JSON.parse((await readText(request).catch(() => "")) || "{}"));
    response
      .writeHead(reply.error_code ?? 200, { "content-type": "application/json" })
      .end(JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());

  const api = {
    url: `http://127.0.0.1:${server.address().port}`,
    pending: [],
    sent: [],
    toasts: [],
    intercept: async (_method, _body) => undefined,
    texts: (chatId) => api.sent.filter(({ chat }) => chat.id === chatId).map(({ text }) => text),

    /** A user writes. Gives the message's id. */
    write(chatId, content) {
      const fields = typeof content === "string" ? { text: content } : content;
      if (fields.text?.startsWith("/"))
        fields.entities = [{ type: "bot_command", offset: 0, length: fields.text.length }];
      push({ message: { message_id: ++messageId, date: 1, chat: chatOf(chatId), from: USER, ...fields } });
      return messageId;
    },

    press(message, label) {
      const { callback_data } = message.reply_markup.inline_keyboard
        .flat()
        .find(({ text }) => text === label);
      push({ callback_query: { id: String(updateId), from: USER, message, data: callback_data } });
    },
  };
  return api;
}
