/** @typedef {ReturnType<typeof readSettings>} Settings */

/** @param {NodeJS.ProcessEnv} env */
export function readSettings(env) {
  /** @type {(name: string, remedy: string) => string} */
  const required = (name, remedy) => {
    const value = env[name]?.trim();
    if (!value) throw new Error(`${name} is not set. ${remedy}`);
    return value;
  };
  const chats = (env.TELEGRAM_CHATS ?? "").split(/[\s,]+/).filter(Boolean);
  const odd = chats.find((chat) => !/^-?\d+$/.test(chat));
  if (odd) throw new Error(`TELEGRAM_CHATS takes chat ids, such as 1234,-1005678, and "${odd}" is not one.`);

  return {
    botToken: required("TELEGRAM_BOT_TOKEN", "@BotFather in Telegram gives you one."),
    apiRoot: env.TELEGRAM_API_ROOT?.replace(/\/+$/, "") || undefined,
    chats: chats.map(Number),
    stateFile: env.TELEGRAM_STATE_FILE || "telegram-bot.state.json",
    drover: {
      url: env.DROVER_URL || "http://127.0.0.1:7420",
      token: required("DROVER_TOKEN", "The one that Drover generates is in ~/.drover/token."),
    },
    profile: env.DROVER_PROFILE || undefined,
    workspace: env.DROVER_DIR ? { kind: /** @type {const} */ ("dir"), path: env.DROVER_DIR } : undefined,
  };
}

/** A chat is one conversation, which Drover finds by this key. @param {number} chatId */
export const keyOf = (chatId) => `telegram:${chatId}`;

/** The allowed chat that a conversation belongs to, if any. @type {(settings: Settings, key: string | null) => number | undefined} */
export const chatOf = ({ chats }, key) => chats.find((chatId) => keyOf(chatId) === key);
