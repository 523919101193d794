import { execa } from "execa";
import { loginLaunch } from "../../agent/codex/inspect.js";
import { loadConfig } from "../../config/load.js";
import { Refusal } from "../../domain/refusal.js";
import { EXIT } from "../failure.js";
import { hint } from "../terminal/output.js";

export interface LoginFlags {
  deviceAuth?: boolean;
  withApiKey?: boolean;
  profile: string;
}

export async function login({ deviceAuth, withApiKey, profile: name }: LoginFlags): Promise<void> {
  const { profiles } = loadConfig(process.env, process.cwd());
  const profile = Object.hasOwn(profiles, name) ? profiles[name] : undefined;
  if (!profile)
    throw new Refusal("invalid", `--profile: "${name}" is not one of: ${Object.keys(profiles).join(", ")}.`);

  const flags = [deviceAuth ? ["--device-auth"] : [], withApiKey ? ["--with-api-key"] : []].flat();
  const { argv, env } = loginLaunch(profile, process.env, flags);
  const [file = "", ...args] = argv;
  const { failed } = await execa(file, args, { env, extendEnv: false, stdio: "inherit", reject: false });
  if (failed) process.exitCode = EXIT.failed;
  else hint("Work that waited for a sign-in on this machine goes on by itself.");
}
