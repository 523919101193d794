// The package managers are stand-ins, since tests reach no network.
import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { findRedisServer } from "../../../src/host/redis/find.js";
import { ensureRedisServer } from "../../../src/host/redis/install.js";
import { folderWith } from "../../config/folder.js";

const server = (version) => `#!/bin/sh\necho "Redis server v=${version} sha=0"\n`;

function machine(programs) {
  const bin = folderWith(programs);
  const home = join(folderWith(), "it's home");
  return { bin, home, env: { PATH: bin, HOME: folderWith() } };
}

/** Makes an environment, whose path follows `create -y -p`, with a Redis of this version. */
function conda(version) {
  const from = folderWith({ "bin/redis-server": server(version) });
  return `#!/bin/sh\n/bin/cp -R "${from}" "$4"\n`;
}

test("a Redis that is too old is passed over for a Valkey", async () => {
  const { bin, env, home } = machine({ "redis-server": server("6.2.1"), "valkey-server": server("8.1.0") });
  expect(await findRedisServer(env, home)).toEqual({ path: join(bin, "valkey-server"), version: "8.1.0" });
});

test("a relative entry of PATH is not searched", async () => {
  const { bin, env, home } = machine({ "redis-server": server("7.0.0") });
  expect(await findRedisServer({ ...env, PATH: relative(".", bin) }, home)).toBeNull();
});

test("DROVER_REDIS_SERVER wins, and is refused rather than replaced if it does not work", async () => {
  const { env, home } = machine({ "redis-server": server("7.0.0"), mine: server("10.0.0") });
  expect(await findRedisServer({ ...env, DROVER_REDIS_SERVER: "mine" }, home)).toMatchObject({
    version: "10.0.0",
  });
  await expect(findRedisServer({ ...env, DROVER_REDIS_SERVER: "/absent" }, home)).rejects.toThrow(
    "names /absent",
  );
});

test("sources are tried in turn, saying what runs, until one gives a Redis; then nothing runs again", async () => {
  const { env, home } = machine({
    "apt-get": "#!/bin/sh\nread -r password; echo offline >&2; exit 100",
    micromamba: conda("6.0.0"),
    conda: conda("8.0.0"),
  });
  const said = [];
  const installed = await ensureRedisServer(env, home, (line) => said.push(line));
  expect(installed).toEqual({ path: join(home, "tools/bin/redis-server"), version: "8.0.0" });
  expect(said.join("\n")).toMatch(
    /apt-get gave no Redis: offline.*older than version 7.*Running: conda create/s,
  );
  expect(readdirSync(join(home, "tools"))).toHaveLength(2);
  expect(await ensureRedisServer(env, home, expect.unreachable)).toEqual(installed);
});

test("where none can be installed, the refusal gives the command for that system", async () => {
  const { env, home } = machine({ dnf: "#!/bin/sh" });
  await expect(ensureRedisServer(env, home, expect.unreachable)).rejects.toThrow(
    "run: sudo dnf install valkey",
  );
});
