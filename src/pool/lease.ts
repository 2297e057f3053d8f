// Keeps two machines from acting on one pull request. A lease runs out by itself when its holder dies.
import type { KV } from "@nats-io/kv";
import * as v from "valibot";
import { PullBusyError } from "../repo/lock.ts";
import { digest, newId } from "../system/hash.ts";
import { oneLine } from "../system/text.ts";
import { isUnmade, LEASE_MS, Link, PoolError, type PoolSettings, poolError } from "./link.ts";
import { JetStreamApiError } from "./nats.ts";
import { LEASES, read } from "./protocol.ts";

const WRONG_REVISION = 10_071;

/** One that has been given back has no holder. */
const turnSchema = v.object({ id: v.string(), holder: v.optional(v.string()) });
type Turn = v.InferOutput<typeof turnSchema>;

export interface Lease extends AsyncDisposable {
  /** Fires if another machine has taken it, after this one slept or was cut off. */
  lost: AbortSignal;
  /** Another has acted since this process last knew, so nothing was taken, and what was decided is out of date. */
  isBehind?: boolean;
}

export interface LeaseRequest {
  repo: string;
  /** What it is for, as the user is told of it. */
  subject: string;
  command: string;
  /** It acts on what it read before it asked. */
  hasDecided?: boolean;
  say(line: string): void;
}

/** By key, the last turn that this process knows of. */
const known = new Map<string, string>();
let lastWarning: string | undefined;

async function bucketOn(link: Link): Promise<KV> {
  const bucket = await link.bucket(LEASES);
  await bucket.status().catch(async (error) => {
    if (!isUnmade(error)) throw error;
    if (!link.maySetUp) throw new PoolError("No worker has joined the pool yet, which would set it up.", "refused");
    await link.setUp();
  });
  return bucket;
}

class Slot {
  constructor(
    private readonly bucket: KV,
    private readonly key: string,
  ) {}

  /** Writes the turn unless `refuses` says so of the present one, which it then returns. */
  async write(turn: Turn, refuses: (present: Turn) => boolean): Promise<Turn | undefined> {
    for (;;) {
      const entry = await this.bucket.get(this.key);
      const present = read(turnSchema, entry);
      if (present && refuses(present)) return present;
      try {
        await this.bucket.put(this.key, JSON.stringify(turn), { previousSeq: entry?.revision ?? 0 });
        return undefined;
      } catch (error) {
        if (!(error instanceof JetStreamApiError && error.code === WRONG_REVISION)) throw error;
      }
    }
  }
}

async function take(settings: PoolSettings, { repo, subject, command, hasDecided }: LeaseRequest): Promise<Lease> {
  await using held = new AsyncDisposableStack();
  const link = held.use(await Link.open(settings, repo));
  const key = digest(repo, subject).slice(0, 32);
  const slot = new Slot(await bucketOn(link), key);
  const turn = { id: newId(), holder: `"drover ${command}" on ${link.key?.name ?? "another machine"}` };
  const before = await slot.write(turn, ({ id, holder }) => Boolean(holder || (hasDecided && id !== known.get(key))));
  if (before?.holder) throw new PullBusyError(`${subject} is being worked on by ${oneLine(before.holder)}.`);
  if (hasDecided) known.set(key, (before ?? turn).id);
  const lost = new AbortController();
  if (!before) {
    const isOthers = ({ id }: Turn): boolean => id !== turn.id;
    let writing = Promise.resolve();
    const write = (next: Turn): Promise<void> => {
      writing = writing.then(async () => {
        if (link.isUp && (await slot.write(next, isOthers).catch(() => undefined))) lost.abort();
      });
      return writing;
    };
    const renewal = setInterval(() => write(turn), Math.min(LEASE_MS, link.lostAfterMs) / 3);
    held.defer(() => {
      clearInterval(renewal);
      return write({ id: turn.id });
    });
  }
  const kept = held.move();
  return { lost: lost.signal, isBehind: before !== undefined, [Symbol.asyncDispose]: () => kept.disposeAsync() };
}

/** Throws if another machine has it. Where the pool is of no use, it says so once and gives nothing. */
export async function takeLease(settings: PoolSettings, request: LeaseRequest): Promise<Lease | undefined> {
  try {
    const lease = await take(settings, request);
    lastWarning = undefined;
    return lease;
  } catch (error) {
    if (error instanceof PullBusyError) throw error;
    const { kind, message } = poolError(error, settings);
    if (kind !== "not-invited" && message !== lastWarning) request.say(`${message} drover goes on without a lease.`);
    lastWarning = message;
    return undefined;
  }
}
