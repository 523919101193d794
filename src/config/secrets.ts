import { variable, type Env } from "./home.js";
import { redisOptions } from "./redis-url.js";
import type { Settings } from "./settings.js";
import { generatedToken } from "./token.js";

const ALWAYS_SECRET = ["DROVER_TOKEN", "DROVER_READ_TOKEN", "OPENAI_API_KEY", "CODEX_API_KEY"];

/** Every value that the configuration knows to be secret. */
export function secretsOf(settings: Settings, env: Env, home: string, redisUrl: string): string[] {
  const provider = Object.values(settings.profiles).flatMap(({ codex }) => leavesOf(codex.config, ""));
  const providerValues = (key: RegExp): string[] =>
    provider.filter(([path]) => key.test(path)).map(([, text]) => text);
  const names = [
    ...ALWAYS_SECRET,
    ...providerValues(/\.(env_key|bearer_token_env_var)$/),
    ...settings.webhooks.map(({ secretEnv }) => secretEnv),
    ...settings.redact.env,
    settings.git.tokenEnv,
  ];
  const { password, sentinelPassword } = redisOptions(redisUrl);
  const values = [
    ...names.map((name) => name && variable(env, name)),
    ...providerValues(/\.experimental_bearer_token$/),
    generatedToken(home),
    password,
    sentinelPassword,
    // The password as the URL spells it, escapes and all.
    /^[^/]+\/\/(?:[^:/?]*:)?([^/?]*)@/.exec(redisUrl)?.[1],
  ];
  return [...new Set(values.flatMap((value) => value || []))];
}

/** Codex settings may be nested or dotted; both give the same paths. */
function leavesOf(value: unknown, path: string): [path: string, text: string][] {
  if (typeof value === "string") return [[path, value]];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, part]) => leavesOf(part, `${path}.${key}`));
}
