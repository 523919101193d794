import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { folderWith } from "../config/folder.js";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const lockFor = (version) => JSON.stringify({ packages: { "": {}, "node_modules/a": { version } } });

/** A tiny project with the real scripts and compiler. Its `tools` come first on PATH. */
function project(files = {}) {
  const root = folderWith({
    "package.json": JSON.stringify({ ...readJson("package.json"), bin: { drover: "dist/cli/main.js" } }),
    "package-lock.json": lockFor("1.0.0"),
    "node_modules/.package-lock.json": "{}",
    "node_modules/a/package.json": '{ "version": "1.0.0" }',
    "node_modules/.bin/vite": '#!/bin/sh\nmkdir -p "$4" && cp web/index.html "$4"',
    "tsconfig.json":
      '{ "compilerOptions": { "rootDir": "src", "outDir": "dist", "lib": ["es5"] }, "include": ["src"] }',
    "src/cli/main.ts": "export {};",
    "tools/npm": "#!/bin/sh\nexit 7",
    ...files,
  });
  cpSync("scripts", join(root, "scripts"), { recursive: true });
  symlinkSync(realpathSync("node_modules/.bin/tsc"), join(root, "node_modules/.bin/tsc"));
  const options = { cwd: root, reject: false, env: { PATH: `${root}/tools:${process.env.PATH}` } };
  const at = (path) => join(root, path);
  return { at, options, setUp: () => execa(process.execPath, ["scripts/setup.js"], options) };
}

test("the build runs when a source or its output changed, and only then", async () => {
  const { at, setUp } = project({
    "src/old/gone.ts": "export {};",
    "web/vite.config.ts": "",
    "web/index.html": "1",
  });
  expect((await setUp()).stderr).toMatch(/tsc.*vite build/s);
  expect(statSync(at("dist/cli/main.js")).mode & 0o111).toBe(0o111);
  expect(await setUp()).toMatchObject({ exitCode: 0, stderr: "" });

  writeFileSync(at("web/index.html"), "2");
  expect((await setUp()).stderr).not.toContain("tsc");
  expect(readFileSync(at("dist/web/index.html"), "utf8")).toBe("2");

  rmSync(at("src/old"), { recursive: true });
  expect((await setUp()).stderr).not.toContain("vite");
  expect(readdirSync(at("dist")).filter((name) => !name.startsWith("."))).toEqual(["cli", "web"]);

  rmSync(at("dist/cli/main.js"));
  await setUp();
  expect(existsSync(at("dist/cli/main.js"))).toBe(true);
});

test("a build that fails stops the set-up, each time, with no stack", async () => {
  const { setUp } = project({ "src/cli/main.ts": 'export const n: number = "";' });
  for (const { exitCode, stderr } of [await setUp(), await setUp()]) {
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(/TS2322.*failed \(\d\)\.$/s);
  }
});

test("packages are installed when the lockfile has moved on", async () => {
  const { setUp } = project({ "package-lock.json": lockFor("2.0.0") });
  expect((await setUp()).stderr).toMatch(/Running: npm install .*failed \(7\)/s);
});

test("a Node that is too old is refused before anything runs", async () => {
  const { setUp } = project({ "package.json": '{ "type": "module", "engines": { "node": ">=100.0" } }' });
  expect((await setUp()).stderr).toMatch(/^\[set-up] Drover needs Node 100.0 or later/);
});

test("a signal during the set-up ends the step that is running", async () => {
  const { at, setUp } = project({
    "package-lock.json": lockFor("2.0.0"),
    "tools/npm": "#!/bin/sh\necho $$ > pid.new; mv pid.new pid; exec sleep 80 >&- 2>&-",
  });
  const running = setUp();
  await expect.poll(() => existsSync(at("pid"))).toBe(true);
  running.kill("SIGTERM");
  expect((await running).signal).toBe("SIGTERM");
  expect(() => process.kill(Number(readFileSync(at("pid"), "utf8")), 0)).toThrow("ESRCH");
});

test("npm start passes on arguments, signals and the exit code", async () => {
  const { options } = project({
    "src/cli/main.ts": `declare const process: any;
      process.on("SIGTERM", () => process.exit(42)).stdin.resume();
      process.stdout.write(process.argv.slice(2).join("|"));
      export {};`,
  });
  const running = execa("npm", ["start", "--silent", "--", "--pool", "a b"], { ...options, env: {} });
  let said = "";
  running.stdout.on("data", (text) => (said += text));
  await expect.poll(() => said).toBe("up|--pool|a b");
  running.kill("SIGTERM");
  expect((await running).exitCode).toBe(42);
});

test("the lockfile names no registry, and has every platform's optional packages", () => {
  const { packages } = readJson(resolve("package-lock.json"));
  const names = new Set(Object.keys(packages).map((path) => path.split("node_modules/").at(-1)));
  const optional = Object.values(packages).flatMap((entry) => Object.keys(entry.optionalDependencies ?? {}));
  expect(Object.values(packages).filter(({ resolved }) => resolved)).toEqual([]);
  expect(optional).toContain("@openai/codex-darwin-arm64");
  expect(optional.filter((name) => !names.has(name))).toEqual([]);
});
