import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { dirname, join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { parse } from "yaml";
import { scriptedCodexConfig, startScriptedModel } from "../../src/agent/scripted/index.js";
import { loadConfig } from "../../src/config/load.js";
import { spawnDrover } from "../support/real-fleet.js";
import { freePort } from "../support/redis-server.js";
import { IMAGE_ENV } from "./manifests.js";

/**
 * Runs containers as plain processes. Only these things differ from the manifests: each has a folder for its root,
 * ports are free ones, names and addresses are loopback, and the profile's model is the scripted one.
 */
export async function createCluster(script) {
  // Not under /tmp, which the sandbox leaves writable.
  const root = mkdtempSync("/var/tmp/drover-cluster-");
  const model = await startScriptedModel(script);
  const stops = [];
  onTestFinished(async () => {
    for (const stop of stops.toReversed()) await stop();
    await model.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  });

  const ports = { 6379: await freePort(), 7420: await freePort(), 7421: await freePort() };
  const hosts = new Set();
  const local = (text) =>
    text
      .replace(/@([\w-]+):/, (all, host) => (hosts.has(host) ? "@127.0.0.1:" : all))
      .replaceAll(/\b(6379|742[01])\b/g, (port) => ports[port])
      .replace("0.0.0.0", "127.0.0.1");

  function withModel(yaml) {
    const settings = parse(yaml);
    // This provider takes the same sign-in as OpenAI's.
    const config = {
      ...scriptedCodexConfig(model.url),
      "model_providers.scripted.requires_openai_auth": true,
    };
    settings.profiles.default.codex = { config };
    return JSON.stringify(settings);
  }

  function prepare(container) {
    const disk = mkdtempSync(join(root, `${container.name}-`));
    for (const [path, text] of Object.entries(container.files)) {
      mkdirSync(dirname(join(disk, path)), { recursive: true });
      writeFileSync(join(disk, path), withModel(text));
    }
    for (const host of container.hosts) hosts.add(host);
    const given = Object.entries({ ...IMAGE_ENV, ...container.env }).filter(
      ([, value]) => value !== undefined,
    );
    const env = Object.fromEntries(
      given.map(([name, value]) => [name, value.startsWith("/") ? join(disk, value) : local(value)]),
    );
    mkdirSync(env.HOME, { recursive: true });
    return { cwd: env.HOME, env: { ...env, PATH: process.env.PATH } };
  }

  async function passes({ url, command }, env) {
    if (url)
      return fetch(local(url)).then(
        (reply) => reply.ok,
        () => false,
      );
    const [file, ...args] = command.map((word) =>
      local(word).replace("redis-cli", `redis-cli -p ${ports[6379]}`),
    );
    return !(await execa(file, args, { env, extendEnv: false, reject: false })).failed;
  }

  async function untilReady({ name, probes }, env) {
    for (const probe of probes)
      await expect
        .poll(() => passes(probe, env), { interval: 500, message: `A probe of ${name}` })
        .toBe(true);
  }

  return {
    model,
    url: local("http://127.0.0.1:7420"),

    async startRedis(container) {
      const { cwd, env } = prepare(container);
      const [program, ...args] = container.args;
      const redis = execa(
        process.env.DROVER_REDIS_SERVER ?? program,
        [...args, "--port", String(ports[6379]), "--bind", "127.0.0.1"],
        { cwd, reject: false },
      );
      const kill = () => (redis.kill("SIGKILL"), redis);
      stops.push(kill);
      await untilReady(container, env);
    },

    /** Resolves once its probes pass. */
    async start(container) {
      const { cwd, env } = prepare(container);
      const config = loadConfig(env, cwd);
      env.DROVER_PORT ??= local(String(config.port));
      const role = spawnDrover(container.args.map(local), { cwd, env });
      stops.push(() => role.kill());
      await Promise.race([untilReady(container, env), role.until(() => container.probes.length === 0)]);
      const exec = (args) => spawnDrover(args, { cwd, env });
      return Object.assign(role, { config, exec, isReady: () => passes(container.probes.at(-1), env) });
    },

    /** Node's own client, since fetch will not send a Host. */
    async get(address, token) {
      const { host, pathname } = new URL(address);
      const options = { host: "127.0.0.1", port: ports[new URL(address).port], path: pathname };
      const headers = { host, authorization: `Bearer ${token}` };
      const reply = await new Promise((resolve, reject) =>
        get({ ...options, headers }, resolve).on("error", reject),
      );
      return { status: reply.statusCode, text: await readText(reply) };
    },
  };
}
