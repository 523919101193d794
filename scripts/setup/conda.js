import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal, ROOT, run } from "./steps.js";

/** Installs a package of conda-forge, such as `redis-server=8`, in a folder of its own. Gives one of its programs. */
export async function condaProgram(spec, program) {
  const prefix = join(ROOT, "node_modules/.cache/conda", spec.replace("=", "-"));
  const stamp = join(prefix, ".installed");
  if (!existsSync(stamp)) {
    rmSync(prefix, { recursive: true, force: true });
    const args = ["create", "-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", spec];
    await run("micromamba", args).catch((error) => {
      throw new Refusal(`${error.message} This check needs micromamba on PATH; "npm test" does not.`);
    });
    writeFileSync(stamp, "");
  }
  return join(prefix, "bin", program);
}
