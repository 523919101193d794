import { cpSync, statSync } from "node:fs";
import { join } from "node:path";
import { execaNode } from "execa";
import { expect, test } from "vitest";
import { clientSettings, noteAddress } from "../../src/config/client-settings.js";
import { ensureHomeFile } from "../../src/config/home.js";
import { ensureToken } from "../../src/config/token.js";
import { folderWith } from "./folder.js";

test.each([
  [{ DROVER_URL: "https://a.example/drover/", DROVER_PORT: "1" }, "https://a.example/drover"],
  [{ DROVER_PORT: "8000" }, "http://127.0.0.1:8000"],
  [{ DROVER_HOST: "0.0.0.0" }, "http://127.0.0.1:7420"],
  [{ DROVER_HOST: "::" }, "http://[::1]:7420"],
  [{ DROVER_PORT: "0" }, "http://127.0.0.1:5555"],
  [{ DROVER_URL: "" }, "http://127.0.0.1:5555"],
])("with %j and a server that noted its address, clients go to %s", (env, url) => {
  const home = folderWith();
  noteAddress(home, "http://127.0.0.1:5555");
  expect(clientSettings({ DROVER_HOME: home, ...env }).url).toBe(url);
});

test("with nothing set or noted, clients go to the default with no token", () => {
  expect(clientSettings({ HOME: folderWith() })).toEqual({ url: "http://127.0.0.1:7420", token: null });
});

test.each(["localhost:7420", "http://me:pw@a.example"])("DROVER_URL=%s is refused", (url) => {
  expect(() => clientSettings({ HOME: folderWith(), DROVER_URL: url })).toThrow(
    "DROVER_URL must be an address",
  );
});

test("the generated token is private, kept, masked, and found by clients", () => {
  const config = { token: null, home: join(folderWith(), "new"), secrets: [] };
  const token = ensureToken(config);
  expect(ensureToken(config)).toBe(token);
  expect(config.secrets).toEqual([token]);
  expect(statSync(join(config.home, "token")).mode & 0o777).toBe(0o600);
  expect(clientSettings({ DROVER_HOME: config.home }).token).toBe(token);
  expect(clientSettings({ DROVER_HOME: config.home, DROVER_TOKEN: "mine" }).token).toBe("mine");
  expect(ensureToken({ ...config, token: "mine" })).toBe("mine");
});

test("one who loses the race to make a file gets the winner's", () => {
  const home = folderWith();
  const slowly = () => `${ensureHomeFile(home, "token", () => "winner")}'s rival`;
  expect(ensureHomeFile(home, "token", slowly)).toBe("winner");
});

test("an empty token file or an unusable home is refused with the fix", () => {
  const folder = folderWith({ token: "" });
  expect(() => ensureToken({ token: null, home: folder, secrets: [] })).toThrow("Delete it");
  expect(() => ensureToken({ token: null, home: join(folder, "token"), secrets: [] })).toThrow(
    "Set DROVER_HOME",
  );
});

test("client settings load where no package is installed", async () => {
  const folder = folderWith({
    "package.json": '{ "type": "module" }',
    "main.js": 'console.log(typeof (await import("./config/client-settings.js")).clientSettings)',
  });
  for (const part of ["config", "domain"])
    cpSync(new URL(`../../dist/${part}`, import.meta.url), join(folder, part), { recursive: true });
  expect((await execaNode(join(folder, "main.js"))).stdout).toBe("function");
});
