import type { Profile } from "../../domain/profile.js";
import { childEnvironment } from "../../host/child-environment.js";
import { WRAPPER_MARKER } from "../../host/keeper/child.js";
import type { Launch } from "../runtime.js";
import { findBinary, missingBinaryReason, type Environment } from "./binary.js";
import { ensureHome } from "./home.js";
import { inheritOnly, layered, profileSettings, toFlags } from "./settings.js";

/** Keeps Codex's warnings out of the command's output, and passes on its errors. The command's own stderr is fd 4. */
const OUTSIDE = `exec 3>&1 4>&2
said=$("$@" 2>&1 >&3 3>&-)
code=$?
[ -z "$said" ] || printf '%s\\n' "$said" | grep -v '^WARNING: ' >&2
exit $code`;

/** Through a shell, a missing program is exit 127 and not a panic of Codex's. */
const INSIDE = `unset ${WRAPPER_MARKER}; exec 2>&4 4>&-; exec "$@"`;

const inShell = (script: string, args: string[]): string[] => ["/bin/sh", "-c", script, "sandbox", ...args];

/** Codex takes the folder in which the launch is started as the workspace. */
export function sandboxedLaunch(argv: string[], profile: Profile, env: Environment): Launch {
  const commandEnv = childEnvironment(env, profile.env);
  if (profile.sandbox === "danger-full-access") return { argv, env: commandEnv };
  const binary = findBinary(profile, env);
  if (binary === null)
    return { argv: inShell('echo "$1" >&2; exit 127', [missingBinaryReason(profile)]), env: commandEnv };

  // The keeper adds its markers at the start, so they are known only by their prefix.
  const settings = layered(
    profileSettings(profile, env),
    inheritOnly([...Object.keys(commandEnv), "DROVER_*"]),
  );
  return {
    argv: inShell(OUTSIDE, [binary, "sandbox", ...toFlags(settings), "--", ...inShell(INSIDE, argv)]),
    env: { ...commandEnv, CODEX_HOME: ensureHome(env), [WRAPPER_MARKER]: "1" },
  };
}
