// npm runs this to make a package of the sources: for a tarball, a git dependency, or a global install from git.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { ensureBuild } from "./setup/build.js";
import { ensurePackages } from "./setup/packages.js";
import { main } from "./setup/steps.js";

/**
 * In `npm install --global git+…`, npm's inner install inherits `--global` and links the global folder to a clone
 * that it is about to delete. A real folder must be there for the package to be unpacked into. One bundled
 * dependency in package.json makes npm unpack this package before its dependencies, which would otherwise race it.
 */
function unlinkTemporaryClone({ npm_config_global_prefix, npm_package_name, _PACOTE_NO_PREPARE_ }) {
  const slot = `${npm_config_global_prefix}/lib/node_modules/${npm_package_name}`;
  const isLinked =
    /git-clone\w+$/.test(process.cwd()) && existsSync(slot) && realpathSync(slot) === process.cwd();
  if (!isLinked || _PACOTE_NO_PREPARE_) return;
  unlinkSync(slot);
  mkdirSync(slot);
}

await main(async () => {
  await ensurePackages();
  await ensureBuild();
  unlinkTemporaryClone(process.env);
});
