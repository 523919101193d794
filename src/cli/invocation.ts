import { realpathSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Config } from "../config/config.js";
import { variable } from "../config/home.js";
import { describeCommand } from "../domain/command.js";

const MAIN = fileURLToPath(new URL("./main.js", import.meta.url));

/** npm and npx put their own folders on PATH, which another terminal will not have. */
function isOnPath(path: string): boolean {
  const folders = path.split(delimiter).filter((folder) => !folder.includes("node_modules"));
  return folders.some((folder) => {
    try {
      return realpathSync(join(folder, "drover")) === MAIN;
    } catch {
      return false;
    }
  });
}

/** What to type in another terminal, in any folder, to reach the server that runs with `config`. */
export function invocation({ env, home, token }: Config): string {
  const program = isOnPath(env.PATH ?? "") ? "drover" : describeCommand(["node", MAIN]);
  const settings = [
    variable(env, "DROVER_HOME") === null ? "" : `DROVER_HOME=${describeCommand([home])} `,
    token === null ? "" : 'DROVER_TOKEN="$DROVER_TOKEN" ',
  ];
  return settings.join("") + program;
}
