import { existsSync, readFileSync } from "node:fs";
import { Refusal, run } from "./steps.js";

const readJson = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {});

export function checkNode() {
  const oldest = readJson("package.json").engines.node.replace(">=", "");
  if (process.versions.node.localeCompare(oldest, "en", { numeric: true }) < 0)
    throw new Refusal(
      `Drover needs Node ${oldest} or later, and this is ${process.versions.node}. See https://nodejs.org.`,
    );
}

function isInstalled() {
  const wanted = Object.entries(readJson("package-lock.json").packages ?? {});
  // npm writes this file last, so an install that was broken off lacks it.
  return (
    existsSync("node_modules/.package-lock.json") &&
    wanted.every(
      ([path, { version, optional }]) =>
        !path || optional || readJson(`${path}/package.json`).version === version,
    )
  );
}

/** The flags undo what an outer npm passes down: `--global`, `--dry-run`, or production mode. */
export async function ensurePackages() {
  if (isInstalled()) return;
  const flags = [
    "--include=dev",
    "--ignore-scripts",
    "--global=false",
    "--dry-run=false",
    "--no-audit",
    "--no-fund",
  ];
  await run("npm", [...(existsSync("node_modules") ? ["install", "--no-save"] : ["ci"]), ...flags]);
}
