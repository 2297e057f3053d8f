// What the pool is doing now: its workers, its queues, and what its passes have saved.
import { reposOf } from "./key.ts";
import { isUnmade, keyFor, Link, type PoolSettings, poolError } from "./link.ts";
import { JOBS, PROTOCOL, type WorkerState } from "./protocol.ts";
import { callRoll } from "./roll.ts";
import { type Saved, totalSaved } from "./saved.ts";

interface QueueState {
  labels: string[];
  waiting: number;
  running: number;
}

export interface RepoState {
  /** Null on a pool without keys, which serves any. */
  repo: string | null;
  /** One that is not `compatible` gets none of this drover's jobs. */
  workers: (WorkerState & { compatible: boolean })[];
  queues: QueueState[];
  saved: Saved;
  problem?: string;
}

export interface PoolState {
  url: string;
  repos: RepoState[];
}

const NOTHING = { workers: [], queues: [], saved: { checks: 0, ms: 0 } };

async function workersOn(link: Link): Promise<RepoState["workers"]> {
  return (await callRoll(link))
    .map((worker) => ({ ...worker, compatible: worker.protocol === PROTOCOL }))
    .sort((a, b) => a.name.localeCompare(b.name));
}

async function queuesOn(link: Link): Promise<QueueState[]> {
  const { consumers } = await link.jetstream.jetstreamManager();
  const all = (await Array.fromAsync(consumers.list(JOBS))).map(({ config, num_pending, num_ack_pending }) => ({
    labels: config.description?.split(" ").filter(Boolean) ?? [],
    waiting: num_pending,
    running: num_ack_pending,
  }));
  return all.filter(({ waiting, running }) => waiting + running > 0);
}

async function stateOf(pool: PoolSettings, repo: string | undefined): Promise<RepoState> {
  const orElse =
    <Value>(value: Value) =>
    (error: unknown): Promise<Value> =>
      isUnmade(error) ? Promise.resolve(value) : Promise.reject(error);
  try {
    await using link = await Link.open(pool, repo);
    const [workers, queues, saved] = await Promise.all([
      workersOn(link),
      queuesOn(link).catch(orElse([])),
      totalSaved(link).catch(orElse(NOTHING.saved)),
    ]);
    return { repo: repo ?? null, workers, queues, saved };
  } catch (error) {
    return { repo: repo ?? null, ...NOTHING, problem: poolError(error, pool).message };
  }
}

export async function readPoolState(pool: PoolSettings): Promise<PoolState> {
  const repos = reposOf(keyFor(pool));
  return { url: pool.url, repos: await Promise.all(repos.map((repo) => stateOf(pool, repo))) };
}
