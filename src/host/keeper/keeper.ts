import { setImmediate as nextTurn } from "node:timers/promises";
import type { Child, Exit, Spawned, Spawner, SpawnRequest } from "./child.js";
import { type ChildReport, KeeperLink } from "./keeper-link.js";
import { inheritedMarkers, markerValue, newMarkerName, type Owner } from "./markers.js";
import { type DeathReport, sharedClockMs } from "./messages.js";
import { type OutputPipe, OutputPipes } from "./output-pipes.js";
import type { ProcessId } from "./process-table.js";
import { notStarted } from "./start-problem.js";
import { killTrees, newTree } from "./tree.js";

export interface Keeper extends Spawner {
  readonly pid: number;
  /** Continues what was frozen, and freezes every child's tree in `ms` unless this is called again. */
  freezeAfter(ms: number): void;
  /** SIGKILLs every tree, and resolves when all are gone. */
  killAll(): Promise<void>;
  /** Resolves if the keeper dies unasked, in the tick in which its children's `ended` do. They are gone by then. */
  readonly died: Promise<void>;
  /** Kills what still runs and ends the keeper, which reports no death. */
  close(): Promise<void>;
}

export interface KeeperOptions extends Owner {
  /** What the keeper calls when the worker has died and its children are gone. */
  deathReport: DeathReport | null;
}

/** A child from the request to its end. */
interface Tracked {
  root: ProcessId | null;
  pipes: OutputPipe[];
  onStarted: () => void;
  onEnded: (exit: Exit) => void;
  onNotStarted: (failure: Spawned) => void;
}

const KEEPER_GONE = notStarted(126, "This worker's keeper has stopped. Restart the worker.");
const KILLED: Exit = { exitCode: null, signal: "SIGKILL" };

export async function startKeeper(options: KeeperOptions): Promise<Keeper> {
  const keeper = new WorkerKeeper(options);
  try {
    await keeper.start(options.deathReport);
    return keeper;
  } catch (error) {
    await keeper.close();
    throw error;
  }
}

class WorkerKeeper implements Keeper {
  readonly died: Promise<void>;
  readonly #link = new KeeperLink((report) => this.#onReport(report));
  readonly #pipes = new OutputPipes();
  readonly #children = new Map<string, Tracked>();
  readonly #outerMarkers = inheritedMarkers();
  readonly #markerValue: string;
  readonly #cleanedUp: Promise<void>;
  #closing = false;
  #killAllCount = 0;

  constructor(owner: Owner) {
    this.#markerValue = markerValue(owner);
    let onDied: () => void;
    this.died = new Promise((resolve) => (onDied = resolve));
    this.#cleanedUp = this.#link.exited.then(async () => {
      const unasked = !this.#closing;
      await this.#endChildren();
      if (unasked) onDied();
      await this.#pipes.close();
    });
  }

  get pid(): number {
    return this.#link.pid ?? 0;
  }

  async start(deathReport: DeathReport | null): Promise<void> {
    await Promise.all([
      this.#link.ask((ticket) => ({ kind: "configure", deathReport, ticket })),
      this.#pipes.refill(),
    ]);
    if (!this.#link.alive)
      throw new Error("The keeper process did not start. Build or install Drover again.");
  }

  async spawn(request: SpawnRequest): Promise<Spawned> {
    const { runId, argv, cwd, input, onOutput, onErrorOutput } = request;
    const killAllCount = this.#killAllCount;
    const pipes: OutputPipe[] = [];
    let failure: Spawned | null = null;
    try {
      pipes.push(await this.#pipes.open(onOutput));
      if (onErrorOutput) pipes.push(await this.#pipes.open(onErrorOutput));
    } catch (error) {
      failure = notStarted(126, `No pipe could be made for the output of "${argv[0]}". ${String(error)}`);
    }
    if (!this.#link.alive || this.#closing) failure = KEEPER_GONE;
    // A killAll that overtook this request still covers it.
    if (killAllCount !== this.#killAllCount) failure ??= notStarted(126, "The worker gave up its runs.");
    if (failure) {
      for (const pipe of pipes) pipe.finish();
      return failure;
    }

    const marker = newMarkerName();
    const markers = { ...this.#outerMarkers, [marker]: this.#markerValue, DROVER_RUN_ID: runId };
    const paths = { outputPath: pipes[0]?.path ?? "", errorPath: pipes[1]?.path ?? null };
    const env = { ...request.env, ...markers };
    this.#link.send({ kind: "spawn", marker, launch: { argv, cwd, env, input, ...paths } });
    return new Promise((resolve) => {
      const ended = new Promise<Exit>((onEnded) => {
        const onStarted = (): void =>
          resolve({ kind: "started", child: this.#child(marker, markers, ended) });
        this.#children.set(marker, { root: null, pipes, onStarted, onEnded, onNotStarted: resolve });
      });
    });
  }

  #child(marker: string, markers: Record<string, string>, ended: Promise<Exit>): Child {
    const link = this.#link;
    return {
      markers,
      ended,
      write: (text) => link.ask((ticket) => ({ kind: "write", marker, text, ticket })),
      closeInput: () => link.send({ kind: "close_input", marker }),
      kill() {
        link.send({ kind: "kill", marker });
        return ended;
      },
      killDescendantsWith: (envName) =>
        link.ask((ticket) => ({ kind: "kill_descendants", marker, envName, ticket })),
    };
  }

  #onReport(report: ChildReport): void {
    const child = this.#children.get(report.marker);
    if (!child) return;
    if (report.kind === "started") {
      child.root = report.root;
      child.onStarted();
      // The caller has its child before any output, and a child that has ended by then needs no stream.
      setImmediate(() => child.pipes.forEach((pipe) => pipe.follow()));
      return;
    }
    this.#children.delete(report.marker);
    setImmediate(() => {
      for (const pipe of child.pipes) pipe.finish();
      if (report.kind === "ended") child.onEnded(report.exit);
      else child.onNotStarted(report.failure);
    });
  }

  /** Without a keeper, the worker ends the trees itself. That includes any whose start it never heard of. */
  async #endChildren(): Promise<void> {
    await killTrees([...this.#children].map(([marker, { root }]) => newTree(marker, root)));
    await nextTurn();
    for (const child of this.#children.values()) {
      for (const pipe of child.pipes) pipe.finish();
      if (child.root) child.onEnded(KILLED);
      else child.onNotStarted(KEEPER_GONE);
    }
    this.#children.clear();
    this.#link.release();
  }

  freezeAfter(ms: number): void {
    this.#link.send({ kind: "freeze_at", clockMs: sharedClockMs() + Math.min(ms, Number.MAX_SAFE_INTEGER) });
  }

  async killAll(): Promise<void> {
    this.#killAllCount++;
    await this.#link.ask((ticket) => ({ kind: "kill_all", ticket }));
    await nextTurn();
  }

  close(): Promise<void> {
    this.#closing = true;
    this.#link.send({ kind: "close" });
    return this.#cleanedUp;
  }
}
