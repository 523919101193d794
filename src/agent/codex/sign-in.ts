import type { Environment } from "./binary.js";
import type { Connection } from "./connection.js";
import { accountSchema, UNWANTED_NOTIFICATIONS } from "./protocol.js";
import { layered, toFlags, type Settings } from "./settings.js";

/** `provider` means that the model's provider has a key of its own, or needs none. */
export type SignIn = "stored" | "api_key" | "provider" | "none";

export const NOT_SIGNED_IN =
  "Codex is not signed in. Run `drover login` on the worker, or set OPENAI_API_KEY.";

export const REMEDY_BY_SIGN_IN: Record<SignIn, string> = {
  stored: "Run `drover login` on the worker, or set OPENAI_API_KEY.",
  none: "Run `drover login` on the worker, or set OPENAI_API_KEY.",
  api_key: "Correct OPENAI_API_KEY on the worker, or unset it and run `drover login`.",
  provider: "Correct the key that the provider's env_key names on the worker.",
};

export const missingKeyReason = (variable: string): string =>
  `The model's provider needs ${variable}. Set it on the worker, and start the worker again.`;

const apiKeyOf = (env: Environment): string => env.OPENAI_API_KEY?.trim() ?? "";

/** A key from the environment is kept in memory, and leaves a stored sign-in as it is. */
export function serverArgv(binary: string, settings: Settings, env: Environment): string[] {
  const store: Settings = apiKeyOf(env) ? { cli_auth_credentials_store: "ephemeral" } : {};
  return [binary, "app-server", "--strict-config", ...toFlags(layered(settings, store))];
}

export async function greet(connection: Connection): Promise<void> {
  await connection.request("initialize", {
    clientInfo: { name: "drover", version: "1" },
    capabilities: { experimentalApi: true, optOutNotificationMethods: UNWANTED_NOTIFICATIONS },
  });
  connection.notify("initialized");
}

/** The handshake. It calls no model, so it cannot tell whether a key is valid. */
export async function greetAndSignIn(connection: Connection, env: Environment): Promise<SignIn> {
  await greet(connection);
  const { account, requiresOpenaiAuth } = accountSchema.parse(await connection.request("account/read", {}));
  if (!requiresOpenaiAuth) return "provider";
  const apiKey = apiKeyOf(env);
  if (!apiKey) return account ? "stored" : "none";
  await connection.request("account/login/start", { type: "apiKey", apiKey });
  return "api_key";
}
