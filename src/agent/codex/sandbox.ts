import type { Profile } from "../../domain/profile.js";
import { childEnvironment } from "../../host/child-environment.js";
import type { Launch } from "../runtime.js";
import { findBinary, type Environment } from "./binary.js";
import { ensureHome } from "./home.js";
import { inheritOnly, layered, profileSettings, toFlags } from "./settings.js";

/** Codex takes the folder in which the launch is started as the workspace. */
export function sandboxedLaunch(argv: string[], profile: Profile, env: Environment): Launch {
  const commandEnv = childEnvironment(env, profile.env);
  if (profile.sandbox === "danger-full-access") return { argv, env: commandEnv };
  const binary = findBinary(profile, env) ?? "/nonexistent/codex";
  const settings = layered(profileSettings(profile), inheritOnly([...Object.keys(commandEnv), "DROVER_*"]));
  return {
    argv: [binary, "sandbox", ...toFlags(settings), "--", ...argv],
    env: { ...commandEnv, CODEX_HOME: ensureHome(env) },
  };
}
