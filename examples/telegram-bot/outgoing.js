// From Drover to Telegram. Each pass compares Drover's records with what the chats were shown, so the pass after a
// restart is like any other. Events only say when to make one.
import { setTimeout as sleep } from "node:timers/promises";
import { DroverError } from "drover";
import { InlineKeyboard } from "grammy";
import { persist, tell } from "./retry.js";
import { chatOf } from "./settings.js";
import { split } from "./split.js";
import { describeApproval, describeDecision, describeTurn } from "./wording.js";

/**
 * @typedef {object} Relay
 * @property {import("drover").Client} drover
 * @property {import("grammy").Api} api
 * @property {import("./settings.js").Settings} settings
 * @property {import("./state.js").State} state
 */

/** A pass is made this often even if no event arrives. */
const FALLBACK_MS = 30_000;

/** No parse mode and no previews: the agent's text stays text, and Telegram opens none of its links. */
const PLAIN = { link_preview_options: { is_disabled: true } };

/** @param {Relay} relay */
export async function outgoing(relay) {
  let news = new AbortController();
  const wake = () => news.abort();

  async function listen() {
    for await (const { type } of relay.drover.events({ onState: wake }))
      if (/^(turn\.|approval\.|conversation\.|reset)/.test(type)) wake();
  }

  async function makePasses() {
    for (;;) {
      news = new AbortController();
      await persist(async () => {
        await closeApprovals(relay);
        await deliverTurns(relay);
        await offerApprovals(relay);
        await explainWaits(relay);
      });
      await sleep(FALLBACK_MS, undefined, { signal: news.signal }).catch(() => {});
    }
  }

  await Promise.all([listen(), makePasses()]);
}

/** Turns that a notice or a schedule started are in this list too. @param {Relay} relay */
async function deliverTurns(relay) {
  const { drover, settings, state } = relay;
  const { last } = state;
  // If Drover no longer has that turn, its data may have been replaced, and the cursor would skip new answers.
  const isKnown = last !== null && (await orNull(drover.turns.get(last.id))) !== null;
  const shownUntil = last && !isKnown ? last.endedAt : "";
  for (let cursor = isKnown ? last.cursor : "0"; ;) {
    const { items } = await drover.turns.list({ endedAfter: cursor });
    if (items.length === 0) return;
    for (const turn of items) {
      const { id, conversationKey, endedCursor, endedAt } = turn;
      cursor = endedCursor ?? cursor;
      if (endedAt === null || endedAt <= shownUntil) continue;
      const chatId = chatOf(settings, conversationKey);
      if (chatId !== undefined) await deliver(relay, chatId, turn);
      state.last = { id, cursor, endedAt };
    }
    state.save();
  }
}

/** A part is recorded after it is sent, so a kill can repeat one and cannot lose one. @type {(relay: Relay, chatId: number, turn: import("drover").Turn) => Promise<void>} */
async function deliver({ api, state }, chatId, turn) {
  const sent = state.partial?.turnId === turn.id ? state.partial.parts : 0;
  for (const [index, part] of split(describeTurn(turn)).entries()) {
    if (index < sent) continue;
    const reply_parameters =
      index === 0 && typeof turn.replyTo === "number"
        ? { message_id: turn.replyTo, allow_sending_without_reply: true }
        : undefined;
    await tell(() => api.sendMessage(chatId, part, { ...PLAIN, reply_parameters }));
    state.partial = { turnId: turn.id, parts: index + 1 };
    state.save();
  }
}

/** The buttons come after the whole command, however long: nobody allows what they were not shown. @param {Relay} relay */
async function offerApprovals({ drover, api, settings, state }) {
  for await (const approval of everyItem((cursor) => drover.approvals.list({ cursor }))) {
    const chatId = chatOf(settings, approval.conversationKey);
    if (chatId === undefined || approval.id in state.buttons) continue;
    let shown = null;
    for (const part of split(describeApproval(approval))) {
      shown = await tell(() => api.sendMessage(chatId, part, PLAIN));
      if (shown === null) break;
    }
    const reply_markup = new InlineKeyboard()
      .text("Allow", `allow ${approval.id}`)
      .text("Deny", `deny ${approval.id}`);
    const options = shown && { reply_markup, reply_parameters: { message_id: shown.message_id } };
    const message = options && (await tell(() => api.sendMessage(chatId, "Allow that?", options)));
    state.buttons[approval.id] = { chatId, messageId: message?.message_id ?? 0 };
    state.save();
  }
}

/** The outcome replaces the buttons, whoever decided and wherever. @param {Relay} relay */
async function closeApprovals({ drover, api, state }) {
  for (const [id, { chatId, messageId }] of Object.entries(state.buttons)) {
    const approval = await orNull(drover.approvals.get(id));
    if (approval?.status === "pending") continue;
    await tell(() => api.editMessageText(chatId, messageId, describeDecision(approval)));
    delete state.buttons[id];
    state.save();
  }
}

/** A provider's limit or a missing sign-in would otherwise look like silence. @param {Relay} relay */
async function explainWaits({ drover, api, settings, state }) {
  for await (const busy of everyItem((cursor) => drover.conversations.list({ status: "busy", cursor }))) {
    const chatId = chatOf(settings, busy.key);
    const wait = `${busy.turnId} ${busy.waitingReason}`;
    if (chatId === undefined || busy.waitingReason === null || state.waits[chatId] === wait) continue;
    for (const part of split(`I have to wait. ${busy.waitingReason}`))
      await tell(() => api.sendMessage(chatId, part, PLAIN));
    state.waits[chatId] = wait;
    state.save();
  }
}

/** @type {<Found>(lookUp: Promise<Found>) => Promise<Found | null>} */
const orNull = (lookUp) =>
  lookUp.catch((error) => {
    if (error instanceof DroverError && error.status === 404) return null;
    throw error;
  });

/**
 * @template Item
 * @param {(cursor?: string) => Promise<import("drover").Page<Item>>} list
 */
async function* everyItem(list) {
  for (let page = await list(); ; page = await list(page.nextCursor)) {
    yield* page.items;
    if (page.nextCursor === null) return;
  }
}
