import type { Config } from "../../config/config.js";
import { childEnvironment } from "../child-environment.js";

/** What a task's `publish` command sees: a child's environment, and the git token under its own name. */
export function publishEnvironment(git: Config["git"], env: Config["env"]): Record<string, string> {
  return {
    ...childEnvironment(env, git.tokenEnv === null ? [] : [git.tokenEnv]),
    GIT_TERMINAL_PROMPT: "0",
    // It runs in the workspace, where a git that it starts must not hand the token to the agent's hooks.
    GIT_CONFIG_COUNT: "2",
    GIT_CONFIG_KEY_0: "core.hooksPath",
    GIT_CONFIG_VALUE_0: "/dev/null",
    GIT_CONFIG_KEY_1: "core.fsmonitor",
    GIT_CONFIG_VALUE_1: "false",
  };
}
