import { createHash } from "node:crypto";
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { run } from "./steps.js";

const WEB_OUTPUT = "dist/web";

function filesIn(path) {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found?.isDirectory()) return found ? [path] : [];
  const names = readdirSync(path).filter((name) => name !== "node_modules" && !name.startsWith("."));
  return names.sort().flatMap((name) => filesIn(join(path, name)));
}

const serverOutputs = () => filesIn("dist").filter((file) => !file.startsWith(`${WEB_OUTPUT}/`));

/** Builds unless both the sources and the output are as the last build left them. */
async function whenStale(name, sources, outputs, build) {
  const stampFile = `dist/.${name}.stamp`;
  const digest = (files) =>
    files
      .reduce((hash, file) => hash.update(`${file}\0`).update(readFileSync(file)), createHash("sha1"))
      .digest("hex");
  // Taken first, so that an edit made during the build is seen next time.
  const sourceDigest = digest(["package-lock.json", "scripts/setup/build.js", ...sources].flatMap(filesIn));
  const stamp = () => `${sourceDigest} ${digest(outputs())}\n`;
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === stamp()) return;
  await build();
  writeFileSync(stampFile, stamp());
}

/** Emptying dist/ first would pull the files from under a Drover that is running. */
function removeOrphans(folder) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (path === WEB_OUTPUT || path.endsWith(".stamp")) continue;
    if (entry.isDirectory()) removeOrphans(path);
    else if (!existsSync(path.replace(/^dist/, "src").replace(/\.(d\.ts|js)$/, ".ts"))) rmSync(path);
  }
  if (readdirSync(folder).length === 0) rmdirSync(folder);
}

export async function ensureBuild() {
  await whenStale("server", ["src", "tsconfig.json"], serverOutputs, async () => {
    await run("node_modules/.bin/tsc", ["-p", "."]);
    removeOrphans("dist");
  });
  const { bin } = JSON.parse(readFileSync("package.json", "utf8"));
  for (const file of Object.values(bin).filter(existsSync)) chmodSync(file, 0o755);

  if (!filesIn("web").some((file) => file.startsWith("web/vite.config."))) return;
  const args = ["build", "web", "--outDir", resolve(WEB_OUTPUT), "--emptyOutDir", "--logLevel", "warn"];
  await whenStale(
    "web",
    ["web", "src/client", "src/domain"],
    () => filesIn(WEB_OUTPUT),
    () => run("node_modules/.bin/vite", args, { NODE_ENV: "production" }),
  );
}
