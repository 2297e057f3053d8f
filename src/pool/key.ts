// This machine's key to a pool: what `pool invite` writes and `pool join` keeps.
import { join } from "node:path";
import * as v from "valibot";
import { poolUrl } from "../config/settings-schema.ts";
import { DroverError } from "../system/errors.ts";
import { readSaved, writeText } from "../system/files.ts";
import { digest } from "../system/hash.ts";
import { configDir } from "../system/paths.ts";
import { read } from "./protocol.ts";

/** The name in every pool's certificate. A key pins the certificate itself, so the server may move. */
export const SERVER_NAME = "drover-pool";

/** An Ed25519 key, with its public half as NATS names it. */
const pairSchema = v.object({ nkey: v.string(), secret: v.pipe(v.string(), v.base64(), v.length(44)) });
export type Pair = v.InferOutput<typeof pairSchema>;

const keySchema = v.object({
  url: poolUrl,
  name: v.string(),
  role: v.picklist(["member", "worker"]),
  certificate: v.string(),
  repos: v.record(v.string(), pairSchema),
});
export type PoolKey = v.InferOutput<typeof keySchema>;

function keyPath(): string {
  return join(configDir(), "pool.key");
}

/** Nothing where there is no such file. The error quotes none of it. */
export function readKey(path: string = keyPath()): PoolKey | undefined {
  const text = readSaved(path);
  if (text === undefined) return undefined;
  const key = read(keySchema, { string: () => text });
  if (!key) throw new DroverError(`${path} is not a key from "drover pool invite". Ask for a new one.`);
  return key;
}

export function saveKey(key: PoolKey, path: string = keyPath()): void {
  writeText(path, `${JSON.stringify(key, null, 2)}\n`, 0o600);
}

/** One for each link. With no key, a single one serves any repository. */
export function reposOf(key: PoolKey | undefined): (string | undefined)[] {
  return key ? Object.keys(key.repos) : [undefined];
}

/** Stands for a member in subjects, where the server keeps each to their own. */
export function tokenOf(name: string): string {
  return digest(name).slice(0, 16);
}

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/.test(new URL(url).hostname);
}
