import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import { steadyClock } from "../../domain/clock.js";
import type { Profile } from "../../domain/profile.js";
import { messageOf, Refusal } from "../../domain/refusal.js";
import type { Spawner } from "../../host/keeper/child.js";
import type { Launch } from "../runtime.js";
import { findBinary, missingBinaryReason, PINNED_VERSION, type Environment } from "./binary.js";
import { Connection } from "./connection.js";
import { codexEnvironment } from "./environment.js";
import { sandboxedLaunch } from "./sandbox.js";
import { profileSettings, settingsFault, toFlags } from "./settings.js";
import { setupFault } from "./setup-fault.js";
import { greetAndSignIn, missingKeyReason, NOT_SIGNED_IN, serverArgv, type SignIn } from "./sign-in.js";

const DEADLINE_MS = 30_000;

/** `reason` names the cause and the remedy. */
export interface Fault {
  kind: "fault";
  reason: string;
}

const fault = (reason: string): Fault => ({ kind: "fault", reason });

export async function inspectBinary(
  profile: Profile,
  env: Environment,
): Promise<{ kind: "ok"; path: string; version: string; pinnedVersion: string } | Fault> {
  const path = findBinary(profile, env);
  if (path === null) return fault(missingBinaryReason(profile));
  const { stdout } = await execa(path, ["--version"], {
    ...execaOptions(codexEnvironment(env, profile)),
    stdin: "ignore",
  });
  const version = /^codex\S* (\d\S*)/.exec(stdout)?.[1];
  if (version === undefined)
    return fault(`${path} does not run as Codex. Correct the profile's codex.bin, or install Drover again.`);
  return { kind: "ok", path, version, pinnedVersion: PINNED_VERSION };
}

const providerSchema = z.object({
  config: z.object({
    model_provider: z.string(),
    model_providers: z.record(z.string(), z.object({ env_key: z.string().nullish() })),
  }),
});

/** Starts Codex as a session would, so it also finds invalid settings. No model is called, so no key is tried. */
export async function inspectSignIn(
  profile: Profile,
  env: Environment,
): Promise<{ kind: "ok"; method: Exclude<SignIn, "none"> } | Fault> {
  const binary = findBinary(profile, env);
  if (binary === null) return fault(missingBinaryReason(profile));
  const clash = settingsFault(profile);
  if (clash !== null) return fault(clash);

  const connection = new Connection(steadyClock);
  const argv = serverArgv(binary, profileSettings(profile, env), env);
  try {
    await connection.start(execaSpawner, {
      runId: "",
      argv,
      cwd: tmpdir(),
      env: codexEnvironment(env, profile),
    });
    const method = await greetAndSignIn(connection, env);
    if (method === "none") return fault(NOT_SIGNED_IN);
    const config = providerSchema.safeParse(await connection.request("config/read", {})).data?.config;
    const keyName = config?.model_providers[config.model_provider]?.env_key;
    return keyName && !env[keyName]?.trim() ? fault(missingKeyReason(keyName)) : { kind: "ok", method };
  } catch (error) {
    return fault(setupFault(error, connection, env) ?? messageOf(error));
  } finally {
    await connection.kill();
  }
}

/** Runs a command in the profile's sandbox. `danger-full-access` has none, and always passes. */
export async function inspectSandbox(profile: Profile, env: Environment): Promise<{ kind: "ok" } | Fault> {
  const launch = sandboxedLaunch(["true"], profile, env);
  const [file = "", ...args] = launch.argv;
  const cwd = await mkdtemp(join(tmpdir(), "drover-sandbox-")).catch((error: unknown) =>
    fault(`Cannot write in ${tmpdir()} (${messageOf(error)}). Set TMPDIR to a folder that is writable.`),
  );
  if (typeof cwd !== "string") return cwd;
  const result = await execa(file, args, { ...execaOptions(launch.env), cwd, stdin: "ignore" });
  await rm(cwd, { recursive: true, force: true });
  if (!result.failed) return { kind: "ok" };
  const said = result.stderr.replaceAll(/\s+/g, " ").trim() || "no output";
  return fault(
    `Codex's sandbox does not work here (${said}). On Linux it needs unprivileged user namespaces. Allow them, or, if the worker's container is your sandbox, set the profile's sandbox to danger-full-access.`,
  );
}

/** Run it on the user's terminal, with exactly this environment. `flags` are those of `codex login`, such as `--device-auth`. */
export function loginLaunch(profile: Profile, env: Environment, flags: string[] = []): Launch {
  const binary = findBinary(profile, env);
  if (binary === null) throw new Refusal("invalid", missingBinaryReason(profile));
  // Opening a browser takes variables that no agent gets.
  const whole = Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return {
    argv: [binary, "login", ...toFlags(profileSettings(profile, env)), ...flags],
    env: { ...Object.fromEntries(whole), ...codexEnvironment(env, profile) },
  };
}

const execaOptions = (
  env: Record<string, string>,
): { env: Record<string, string>; extendEnv: false; reject: false; timeout: number } => ({
  env,
  extendEnv: false,
  reject: false,
  timeout: DEADLINE_MS,
});

/** Enough of a keeper for a Codex that runs no command. */
const execaSpawner: Spawner = {
  async spawn({ argv: [file = "", ...args], cwd, env, onOutput, onErrorOutput = onOutput }) {
    const codex = execa(file, args, { ...execaOptions(env), cwd, buffer: false });
    codex.stdout.on("data", onOutput);
    codex.stderr.on("data", onErrorOutput);
    const ended = codex.then(({ exitCode = null, signal = null }) => ({ exitCode, signal }));
    return {
      kind: "started",
      child: {
        markers: {},
        ended,
        write: (text) => new Promise((resolve) => codex.stdin.write(text, () => resolve())),
        closeInput: () => codex.stdin.end(),
        kill: () => {
          codex.kill();
          return ended;
        },
        killDescendantsWith: async () => {},
      },
    };
  },
};
