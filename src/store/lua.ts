import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

export interface Script {
  source: string;
  sha: string;
}

const LUA_ROOT = new URL("../../lua/", import.meta.url);
const scripts = new Map<string, Script>();

const read = (name: string): string => readFileSync(new URL(`${name}.lua`, LUA_ROOT), "utf8");

/** Adds what `source` names in its `-- @include` line, each file after those that it includes, and once. */
function gather(source: string, libraries: Map<string, string>): void {
  for (const name of /^-- @include (.+)$/m.exec(source)?.[1]?.trim().split(" ") ?? []) {
    if (libraries.has(name)) continue;
    const library = read(`lib/${name}`);
    gather(library, libraries);
    libraries.set(name, library);
  }
}

/** The file `lua/NAME.lua` with its libraries. What it returns is sent as JSON, beside its effects. */
export function loadScript(name: string): Script {
  const known = scripts.get(name);
  if (known) return known;
  const [flags, ...lines] = read(name).split("\n");
  const body = lines.join("\n");
  const libraries = new Map([["core", read("lib/core")]]);
  gather(body, libraries);
  const source = [
    flags,
    ...libraries.values(),
    `local function main()\n${body}\nend`,
    "effects.reply = main()",
    "return cjson.encode(effects)",
  ].join("\n");
  const script = { source, sha: createHash("sha1").update(source).digest("hex") };
  scripts.set(name, script);
  return script;
}
