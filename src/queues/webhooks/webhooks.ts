import { Refusal } from "../../domain/refusal.js";
import type { Backend } from "../backend.js";
import { relayEvents, repairJobs } from "./relay.js";
import { SENDING_POLICY, startSender, type SendingPolicy } from "./sender.js";
import { targetsOf } from "./targets.js";

export interface Webhooks {
  /** Call it once the backend is open, and before any request is taken: a new webhook starts here. */
  start(): Promise<void>;
  /** Queues a batch of events for each webhook. Says whether there may be more. */
  tick(): Promise<boolean>;
  stop(): Promise<void>;
}

const TICK_MS = 1000;

/** Sends the fleet's events to the configured webhooks. Any number may run. Refuses a missing secret at once. */
export function createWebhooks(backend: Backend, policy: SendingPolicy = SENDING_POLICY): Webhooks {
  const { store, log } = backend;
  const targets = targetsOf(backend.config);
  let stop = async (): Promise<void> => {};
  let relaying: Promise<void> | null = null;
  let isWanted = false;
  let isStopped = false;

  async function tick(): Promise<boolean> {
    const more = await Promise.all(targets.map((target) => relayEvents(backend, target)));
    await repairJobs(backend);
    return more.includes(true);
  }

  async function relay(): Promise<void> {
    while (isWanted && !isStopped) {
      isWanted = false;
      try {
        if (await tick()) isWanted = true;
      } catch (error) {
        // The store reports an outage itself, and the cursor has not moved.
        if (!(error instanceof Refusal)) log.warn({ err: error }, "Could not queue events for webhooks");
        isWanted = false;
      }
    }
    relaying = null;
  }

  function wake(): void {
    isWanted = true;
    if (!isStopped) relaying ??= relay();
  }

  return {
    tick,
    async start() {
      if (targets.length === 0) return;
      await store.deliveries.keepCursors(targets.map(({ webhookId }) => webhookId));
      for (const target of targets) await store.deliveries.readCursor(target);
      const unwatch = await store.changes.watch("events", wake);
      const timer = setInterval(wake, TICK_MS);
      const stopSender = startSender(backend, targets, policy);
      stop = async () => {
        clearInterval(timer);
        unwatch();
        await Promise.all([relaying, stopSender()]);
      };
      wake();
    },
    stop() {
      isStopped = true;
      return stop();
    },
  };
}
