// A connection to the pool. On a server with keys each repository is an account of its own, and so has its own link.

import type { JetStreamClient } from "@nats-io/jetstream";
import type { KV } from "@nats-io/kv";
import type { ObjectStore } from "@nats-io/obj";
import type { NatsConnection } from "@nats-io/transport-node";
import { SETTINGS_DEFAULTS } from "../config/defaults.ts";
import type { Settings } from "../config/settings.ts";
import { DroverError, messageOf } from "../system/errors.ts";
import { after } from "../system/interrupt.ts";
import { DAY_MS, MINUTE_MS } from "../system/time.ts";
import { isLoopback, type PoolKey, readKey, SERVER_NAME, tokenOf } from "./key.ts";
import {
  connect,
  errors,
  JetStreamApiError,
  jetstream,
  Kvm,
  nanos,
  Objm,
  RetentionPolicy,
  StorageType,
} from "./nats.ts";
import { BUNDLES, JOBS, LEASES, PASSES, Subject } from "./protocol.ts";
import { signerFor } from "./sign.ts";

export type PoolSettings = NonNullable<Settings["pool"]>;

const CONNECT_MS = 2000;
export const ANSWER_MS = 5000;
export const LEASE_MS = 30_000;
export const BUNDLE_MS: number = 60 * MINUTE_MS;
const STREAM_NOT_FOUND = 10_059;

export class PoolError extends DroverError {
  constructor(
    message: string,
    readonly kind: "unreachable" | "refused" | "no-key" | "not-invited",
  ) {
    super(message);
  }
}

/** This machine's key. Only a pool on loopback does without. */
export function keyFor({ url }: PoolSettings): PoolKey | undefined {
  const key = readKey();
  if (key || isLoopback(url)) return key;
  throw new PoolError(
    `The pool at ${url} is not on this machine, so it takes TLS and a key. Have its owner run "drover pool invite", and give that file to "drover pool join".`,
    "no-key",
  );
}

/** What a failure of the client means to the user. */
export function poolError(error: unknown, { url }: PoolSettings): PoolError {
  if (error instanceof PoolError) return error;
  if (error instanceof errors.AuthorizationError)
    return new PoolError(`The pool at ${url} refuses this machine. Ask its owner for a key, or a new one.`, "refused");
  return new PoolError(`The pool at ${url} can't be reached (${messageOf(error)}).`, "unreachable");
}

export function isUnheard(error: unknown): boolean {
  return error instanceof errors.NoRespondersError || (error instanceof errors.RequestError && error.isNoResponders());
}

/** Whether it is about a stream that no worker has made yet. */
export function isUnmade(error: unknown): boolean {
  return error instanceof JetStreamApiError && error.code === STREAM_NOT_FOUND;
}

export class Link implements AsyncDisposable {
  readonly jetstream: JetStreamClient;
  /** How long a worker, or the server, may be silent. */
  readonly lostAfterMs: number;
  /** Rises with each reconnection. A server that has restarted has lost its queues. */
  epoch = 0;
  private connected = true;

  private constructor(
    readonly connection: NatsConnection,
    readonly settings: PoolSettings,
    readonly key: PoolKey | undefined,
    /** The only one that it serves, where there are keys. */
    readonly repo: string | undefined,
  ) {
    this.jetstream = jetstream(connection, { timeout: ANSWER_MS, checkAPI: false });
    this.lostAfterMs = settings.lost_after ?? SETTINGS_DEFAULTS.pool.lost_after;
    void this.follow();
  }

  static async open(settings: PoolSettings, repo: string | undefined): Promise<Link> {
    const key = keyFor(settings);
    const pair = repo && key && Object.hasOwn(key.repos, repo) ? key.repos[repo] : undefined;
    if (key && !pair) throw new PoolError(`Your key to the pool is not for ${repo}.`, "not-invited");
    const tls = key && { ca: key.certificate, servername: SERVER_NAME };
    const connection = await connect({
      servers: settings.url.replace("nats://", ""),
      ...(pair && { tls, authenticator: signerFor(pair) }),
      inboxPrefix: `_INBOX.${tokenOf(key?.name ?? "")}`,
      timeout: CONNECT_MS,
      maxReconnectAttempts: -1,
      reconnectTimeWait: 500,
      reconnectJitterTLS: 200,
      pingInterval: ANSWER_MS,
      // Or a server could send it on to any other address.
      ignoreClusterUpdates: true,
    }).catch((error) => {
      throw poolError(error, settings);
    });
    const link = new Link(connection, settings, key, key && repo);
    if (connection.info?.jetstream) return link;
    await link[Symbol.asyncDispose]();
    throw new PoolError(`The server at ${settings.url} has JetStream turned off. Start it with -js.`, "refused");
  }

  get member(): string {
    return tokenOf(this.key?.name ?? "");
  }

  get isUp(): boolean {
    return this.connected && !this.connection.isClosed();
  }

  /** A member's key can't make streams, or it could have one copy into the passes. */
  get maySetUp(): boolean {
    return this.key?.role !== "member";
  }

  /** Throws an error of drover's own again, such as a mistake in the config. Any other is the pool's. */
  blame(error: unknown): PoolError {
    if (error instanceof DroverError && !(error instanceof PoolError)) throw error;
    return poolError(error, this.settings);
  }

  bucket(name: typeof PASSES | typeof LEASES): Promise<KV> {
    return new Kvm(this.jetstream).open(name);
  }

  /** The keys of a bucket that are `prefix` and one more word. */
  async keysIn(bucket: typeof PASSES | typeof LEASES, prefix: string): Promise<string[]> {
    const [{ streams }, subjects] = [await this.jetstream.jetstreamManager(), `$KV.${bucket}.`];
    const { state } = await streams.info(`KV_${bucket}`, { subjects_filter: `${subjects}${prefix}*` });
    return Object.keys(state.subjects ?? {}).map((subject) => subject.slice(subjects.length));
  }

  bundles(): Promise<ObjectStore> {
    return new Objm(this.jetstream).open(BUNDLES, false);
  }

  /** Makes whatever of the pool the server lacks. All of it expires, and none of it is the only copy of anything. */
  async setUp(): Promise<void> {
    const { streams } = await this.jetstream.jetstreamManager();
    // A direct read sends a value as it is to any subject that the reader names, a pass's included.
    const bucket = (name: string, ttl: number): Promise<KV> =>
      new Kvm(this.jetstream).create(name, { ttl, allow_direct: false });
    const queue = { retention: RetentionPolicy.Workqueue, storage: StorageType.Memory, max_age: nanos(DAY_MS) };
    await Promise.all([
      streams.add({ name: JOBS, subjects: [Subject.job("*")], ...queue }),
      bucket(PASSES, 30 * DAY_MS),
      bucket(LEASES, LEASE_MS),
      new Objm(this.jetstream).create(BUNDLES, { ttl: nanos(BUNDLE_MS) }),
    ]);
  }

  /** A link that has gone silent counts as up until a few pings have gone unanswered. */
  async answers(): Promise<boolean> {
    if (!this.isUp) return false;
    const { promise, resolve } = Promise.withResolvers<boolean>();
    using _limit = after(CONNECT_MS, () => resolve(false));
    this.connection.flush().then(
      () => resolve(true),
      () => resolve(false),
    );
    return await promise;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    // Closing drops what has yet to be written.
    await this.answers();
    await this.connection.close();
  }

  private async follow(): Promise<void> {
    for await (const { type } of this.connection.status()) {
      if (type === "disconnect") this.connected = false;
      if (type !== "reconnect") continue;
      this.connected = true;
      this.epoch++;
    }
  }
}
