// `drover worker`: joins the pool for each repository of its key, and keeps its disk in bounds.
import { hostname } from "node:os";
import { labelsHere, loadSettings, type Settings } from "../config/settings.ts";
import { cacheKilobytes } from "../run/prune.ts";
import { DEFAULT_LIMIT } from "../run/queue/queue.ts";
import type { Store } from "../store/store.ts";
import { DroverError, messageOf } from "../system/errors.ts";
import { digest } from "../system/hash.ts";
import { type Interrupt, onAbort, pause } from "../system/interrupt.ts";
import { stateDir } from "../system/paths.ts";
import { plural } from "../system/text.ts";
import { MINUTE_MS } from "../system/time.ts";
import { tidyCopies } from "./copies.ts";
import { type PoolKey, reposOf } from "./key.ts";
import { keyFor, Link, type PoolSettings, poolError } from "./link.ts";
import { MOST_LABELS } from "./queues.ts";
import { carryOut, isDiskFull, outputsMemo } from "./work.ts";
import { Worker } from "./worker.ts";

const REJOIN_MS = 1000;

export interface WorkerRequest {
  name?: string;
  labels: string[];
  slots?: number;
  store: Store;
  interrupt: Interrupt;
  say(line: string): void;
}

export function workersKey(pool: PoolSettings): PoolKey | undefined {
  const key = keyFor(pool);
  if (key?.role !== "member") return key;
  throw new DroverError(`This machine's key is a member's. A worker needs one from "drover pool invite --worker".`);
}

/** Waits for a server that is not there yet. */
async function join(
  pool: PoolSettings,
  repo: string | undefined,
  worker: Worker,
  { interrupt, say }: WorkerRequest,
): Promise<Link> {
  for (let tries = 0; ; tries++) {
    let link: Link | undefined;
    try {
      link = await Link.open(pool, repo);
      await worker.serve(link);
      return link;
    } catch (error) {
      await link?.[Symbol.asyncDispose]();
      const problem = poolError(error, pool);
      if (problem.kind !== "unreachable") throw problem;
      if (tries === 0) say(`${problem.message} It keeps trying.`);
    }
    await pause(REJOIN_MS, interrupt.stop);
    interrupt.stop.throwIfAborted();
  }
}

/** At first, and then whenever it has been at work. Measuring takes at most a twentieth of its time. */
async function keepTidy(worker: Worker, { store, say }: WorkerRequest, signal: AbortSignal): Promise<void> {
  for (let tidiedAfter = -1; !signal.aborted; ) {
    const startedAt = performance.now();
    if (worker.jobsTaken > tidiedAfter) {
      // A job that is under way has yet to leave all that it will.
      if (worker.isIdle) tidiedAfter = worker.jobsTaken;
      await loadSettings()
        .then((settings) => tidyCopies(store, cacheKilobytes(settings)))
        .catch((error) => say(`Could not tidy its caches: ${messageOf(error)}`));
    }
    await pause(Math.max(MINUTE_MS, 20 * (performance.now() - startedAt)), signal);
  }
}

/** Returns when it is stopped, and throws once the pool has shut it out. */
export async function runWorker(settings: Settings, pool: PoolSettings, request: WorkerRequest): Promise<void> {
  const { store, say } = request;
  const key = workersKey(pool);
  const labels = labelsHere(settings, request.labels);
  if (labels.length > MOST_LABELS)
    throw new DroverError(
      `A worker can have ${MOST_LABELS} labels, with its platform and architecture; got ${labels.length}.`,
    );
  // Not the machine's own name, since a report publishes it.
  const name = request.name ?? key?.name ?? `worker-${digest(hostname(), stateDir()).slice(0, 4)}`;
  const slots = request.slots ?? settings.check?.jobs ?? DEFAULT_LIMIT;
  const ending = new AbortController();
  const interrupt = { ...request.interrupt, stop: AbortSignal.any([request.interrupt.stop, ending.signal]) };
  const worker = new Worker({
    ...{ name, labels, slots, interrupt, say },
    hasOutputs: (output) => store.memos.get(outputsMemo(output)) !== undefined,
    async carryOut(order, caller, link, interrupt) {
      if (isDiskFull()) await tidyCopies(store, 0);
      if (isDiskFull()) throw new DroverError("Its disk is full.");
      return carryOut({ order, caller, link, store, name, interrupt });
    },
  });

  const repos = reposOf(key);
  const served = repos.map(async (repo) => {
    await using link = await join(pool, repo, worker, { ...request, interrupt });
    say(
      `${name} serves ${repo ?? "any repository"} at ${pool.url}, with ${plural(slots, "slot")} and the labels ${labels.join(", ")}.`,
    );
    const stopped = Promise.withResolvers<void>();
    using _stop = onAbort(interrupt.stop, () => stopped.resolve());
    const problem = await Promise.race([stopped.promise, link.connection.closed()]);
    if (!interrupt.stop.aborted) throw poolError(problem, pool);
    await worker.finished();
  });
  if (repos.length > 1)
    for (const [at, one] of served.entries()) one.catch((error) => say(`${repos[at]}: ${messageOf(error)}`));
  const tidying = keepTidy(worker, request, interrupt.stop);
  const ends = await Promise.allSettled(served);
  ending.abort();
  await Promise.all([tidying, worker.finished()]);
  if (!request.interrupt.stop.aborted) throw ends.find((end) => end.status === "rejected")?.reason;
}
