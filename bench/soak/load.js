import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { callDrover, dropStream, say, shell } from "../../dist/agent/scripted/index.js";

const PATIENCE_MS = 120_000;

export function script({ lastUserText, userTexts, newOutputs }) {
  if (userTexts[0] === "Break down") return dropStream();
  if (newOutputs.length > 0 || lastUserText.includes("System notice")) return say("Done");
  if (lastUserText === "Build")
    return callDrover("process_start", { command: "seq 100", notifyOnComplete: true });
  return shell("head -c 20000 /dev/urandom > result");
}

/** Refuses every tenth request, so that deliveries are retried. */
export async function startReceiver() {
  let count = 0;
  const http = createServer((request, response) => {
    request.resume();
    response.writeHead(++count % 10 === 0 ? 503 : 204).end();
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const close = () => http.close().closeAllConnections();
  return { url: `http://127.0.0.1:${http.address().port}`, count: () => count, close };
}

function makeRepository(fleet) {
  const repo = fleet.folder("repo");
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=Soak", "-c", "user.email=soak@localhost", ...args], { cwd: repo });
  git("init", "-q", "-b", "main");
  git("commit", "-q", "--allow-empty", "-m", "Start");
  return { workspace: { kind: "git", repo }, deleteBranch: (branch) => git("branch", "-qD", branch) };
}

function expectStatus(record, status) {
  if (record.status !== status) throw new Error(`expected ${status}, got ${JSON.stringify(record)}`);
  return record;
}

/** Each kind of work, and the seconds from one to the next. */
function workOf(fleet) {
  const { processes, tasks, conversations } = fleet.client;
  const { workspace, deleteBranch } = makeRepository(fleet);
  const ended = async ({ id }, signal) => expectStatus(await processes.wait(id, { signal }), "exited");
  const done = async ({ id }, signal) => expectStatus(await tasks.wait(id, { signal }), "done");

  async function ask({ id }, text, signal) {
    const message = await conversations.send(id, { text, busyMode: "queue" });
    return conversations.waitForTurn(id, message.id, { signal });
  }

  return {
    processes: [1, async (signal) => ended(await processes.create({ command: "seq 2000" }), signal)],
    "killed processes": [
      10,
      async () => processes.kill((await processes.create({ command: "sleep 600" })).id),
    ],
    "pairs of command tasks": [
      5,
      async (signal) => {
        const parent = await tasks.create({ title: "Parent", command: "seq 1000 | tee out" });
        await done(await tasks.create({ title: "Child", command: "true", dependsOn: [parent.id] }), signal);
      },
    ],
    "agent tasks with git": [
      15,
      async (signal) => {
        const task = await tasks.create({ title: "Change it", workspace, check: "test -s result" });
        deleteBranch((await done(task, signal)).branch);
      },
    ],
    "chats of three messages": [
      15,
      async (signal) => {
        const chat = await conversations.create({});
        for (const text of ["Write", "Build", "Write"])
          expectStatus(await ask(chat, text, signal), "completed");
      },
    ],
    "turns that break down": [
      30,
      async (signal) =>
        expectStatus(await ask(await conversations.create({}), "Break down", signal), "incomplete"),
    ],
    "event streams": [
      5,
      async () => {
        for await (const event of fleet.client.events()) return event;
      },
    ],
    "workers on a new node": [
      30,
      async (signal) => {
        const node = `pod-${Date.now()}`;
        const process = await processes.create({ command: "true", pool: node });
        await fleet.run(["worker", "--once", "--pool", node], { node });
        await ended(process, signal);
        rmSync(join(fleet.root, node), { recursive: true, force: true, maxRetries: 5 });
      },
    ],
  };
}

/** `stop` gives how many of each kind were done, and what went wrong. */
export function startLoad(fleet) {
  const stopping = new AbortController();
  const [done, faults] = [{}, []];
  const loops = Object.entries(workOf(fleet)).map(async ([name, [everySeconds, work]]) => {
    done[name] = 0;
    while (!stopping.signal.aborted) {
      const pause = sleep(everySeconds * 1000, undefined, { signal: stopping.signal }).catch(() => {});
      await work(AbortSignal.timeout(PATIENCE_MS)).then(
        () => done[name]++,
        (error) => faults.push(`${name}: ${error.message}`),
      );
      fleet.model.requests.length = 0;
      await pause;
    }
  });
  return {
    async stop() {
      stopping.abort();
      await Promise.all(loops);
      return { done, faults };
    },
  };
}
