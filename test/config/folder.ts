import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** A folder with these files in it, removed when the test ends. A file that starts with `#!` is executable. */
export function folderWith(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "drover-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: content.slice(0, 2) === "#!" ? 0o755 : 0o644 });
  }
  return folder;
}

/** The address of a built module, as source text for a script that runs in a process of its own. */
export const built = (path) => JSON.stringify(new URL(`../../dist/${path}`, import.meta.url).href);

export const scriptArguments = (source) => ["--input-type=module", "-e", source];
