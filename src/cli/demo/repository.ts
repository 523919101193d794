import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { Refusal } from "../../domain/refusal.js";

const FILES = {
  "total.mjs": `export function total(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}
`,
  "test.mjs": `import { total } from "./total.mjs";

const got = total([{ price: 5, quantity: 3 }, { price: 2, quantity: 1 }]);
console.log(got === 17 ? "pass: total counts quantities" : \`FAIL: expected 17, got \${got}\`);
process.exitCode = got === 17 ? 0 : 1;
`,
};

/** A small git repository with one failing test. Gives its path. */
export async function makeRepository(parent: string): Promise<string> {
  const cwd = join(parent, "shop");
  mkdirSync(cwd);
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(cwd, name), text);

  const git = execa({ cwd, env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" }, extendEnv: false });
  await git`git init --quiet --initial-branch=main`.catch(() => {
    throw new Refusal(
      "invalid",
      "The demo needs git 2.38 or later on PATH. Install it, and run the demo again.",
    );
  });
  await git`git add .`;
  await git`git -c user.name=Drover -c user.email=drover@localhost commit --quiet -m ${"Add the total"}`;
  return cwd;
}
