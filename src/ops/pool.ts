// Setting a pool up, joining one, looking at it, and working for it.
import { appendFileSync, existsSync } from "node:fs";
import { hostname } from "node:os";
import { resolve } from "node:path";
import * as v from "valibot";
import { machineLabel } from "../config/schema.ts";
import { loadSettings, settingsPath } from "../config/settings.ts";
import { poolUrl } from "../config/settings-schema.ts";
import { requirePool } from "../dispatch/placing.ts";
import { identityOf } from "../forge/forge.ts";
import { type PoolKey, readKey, saveKey } from "../pool/key.ts";
import {
  makeCertificate,
  type Roster,
  readRoster,
  saveRoster,
  serverFile,
  withInvited,
  withRevoked,
} from "../pool/server.ts";
import { type PoolState, readPoolState } from "../pool/status.ts";
import { openRepo } from "../repo/repo.ts";
import { log } from "../service/log.ts";
import { addressNamed } from "../service/validate/heads.ts";
import { DroverError, messageOf } from "../system/errors.ts";
import { lockPath, waitForLock } from "../system/lock.ts";
import { configDir } from "../system/paths.ts";
import { checked, maybeFlag, type OpContext, positive } from "./context.ts";

const name = v.pipe(
  v.string(),
  v.regex(/^\w[\w.-]{0,39}$/, "expected a name of up to 40 letters, digits, dots, _ and -"),
);

const repos = v.optional(v.array(v.string()), []);

async function idHere({ store, cwd }: Pick<OpContext, "store" | "cwd">): Promise<string | undefined> {
  return (await openRepo(store, cwd).catch(() => undefined))?.id;
}

/** As drover knows a repository, from its name, its address or a clone's folder. */
async function idOf({ store, cwd }: OpContext, written: string): Promise<string> {
  if (/^[./]/.test(written)) return (await openRepo(store, resolve(cwd, written))).id;
  const id = written.replace(/^https?:\/\/|(\.git)?\/*$/g, "").toLowerCase();
  if (!/^([\w.:-]+\/)?[\w.-]+\/[\w.-]+$/.test(id))
    throw new DroverError(`A repository is owner/name, host/owner/name or a clone's ./folder; got "${written}".`);
  if (id.split("/").length > 2) return id;
  const here = await idHere({ store, cwd });
  return here?.endsWith(`/${id}`) ? here : identityOf(addressNamed(id, await loadSettings()));
}

async function idsOf(context: OpContext, written: string[]): Promise<string[]> {
  return [...new Set(await Promise.all(written.map((one) => idOf(context, one))))];
}

export interface ServerChange {
  config: string;
  /** A running server has taken it in. */
  reloaded: boolean;
}

function findRoster(): Roster | undefined {
  return existsSync(serverFile("members.json")) ? readRoster() : undefined;
}

const initInput = v.object({ url: v.optional(poolUrl) });

/** Again, it keeps the certificate and the members. */
export async function initPool(input: v.InferInput<typeof initInput>): Promise<ServerChange & { url: string }> {
  const given = checked(initInput, input);
  using _lock = await waitForLock(lockPath("pool-roster"));
  const known = findRoster();
  const url = given.url ?? known?.url ?? `nats://${hostname().toLowerCase()}:4222`;
  await makeCertificate();
  return { url, config: serverFile("server.conf"), reloaded: await saveRoster({ url, members: known?.members ?? [] }) };
}

const inviteInput = v.object({ name, repos, worker: maybeFlag, output: v.optional(v.string()) });

export interface Invitation extends ServerChange, Pick<PoolKey, "name" | "role"> {
  file: string;
  repos: string[];
}

/** With no repository named, it is for the one in the current folder. */
export async function inviteToPool(context: OpContext, input: v.InferInput<typeof inviteInput>): Promise<Invitation> {
  const asked = checked(inviteInput, input);
  using _lock = await waitForLock(lockPath("pool-roster"));
  const before = readRoster();
  const ids =
    asked.repos.length > 0 ? await idsOf(context, asked.repos) : [await idHere(context)].flatMap((id) => id ?? []);
  if (ids.length === 0)
    throw new DroverError("Name the repositories with --repo, or run this in a clone of the one that you mean.");
  const role = asked.worker ? "worker" : "member";
  const [roster, key] = withInvited(before, asked.name, role, ids);
  // Not the current folder, where it might be committed.
  const file = asked.output
    ? resolve(context.cwd, asked.output)
    : resolve(configDir(), "pool/invitations", `${asked.name}.key`);
  if (asked.output && existsSync(file)) throw new DroverError(`${file} exists. Name another file.`);
  saveKey(key, file);
  return {
    name: asked.name,
    role,
    repos: ids,
    file,
    config: serverFile("server.conf"),
    reloaded: await saveRoster(roster),
  };
}

const revokeInput = v.object({ name, repos });

export async function revokeFromPool(
  context: OpContext,
  input: v.InferInput<typeof revokeInput>,
): Promise<ServerChange> {
  const asked = checked(revokeInput, input);
  using _lock = await waitForLock(lockPath("pool-roster"));
  const reloaded = await saveRoster(withRevoked(readRoster(), asked.name, await idsOf(context, asked.repos)));
  return { config: serverFile("server.conf"), reloaded };
}

export interface Joined extends Pick<PoolKey, "name" | "role" | "url"> {
  repos: string[];
  /** The settings name this one, and were left as they are. */
  otherUrl?: string;
}

/** Keeps the key, and names its pool in settings that have none. */
export async function joinPool({ cwd }: OpContext, file: string): Promise<Joined> {
  const key = readKey(resolve(cwd, file));
  if (!key) throw new DroverError(`There is no file ${file}. The pool's owner makes one with "drover pool invite".`);
  const { pool } = await loadSettings();
  saveKey(key);
  if (!pool) appendFileSync(settingsPath(), `\n[pool]\nurl = ${JSON.stringify(key.url)}\n`);
  const otherUrl = pool?.url === key.url ? undefined : pool?.url;
  return { name: key.name, role: key.role, url: key.url, repos: Object.keys(key.repos), otherUrl };
}

export interface PoolOverview extends PoolState {
  /** The current folder's repository, if this machine's key is not for it. */
  leftOut?: string;
  /** On the server's own machine, who has a key. */
  members?: (Pick<PoolKey, "name" | "role"> & { repos: string[] })[];
}

export async function readPool(context: OpContext): Promise<PoolOverview> {
  const [settings, roster] = [await loadSettings(), findRoster()];
  const members = roster?.members.map(({ name, role, keys }) => ({ name, role, repos: Object.keys(keys) }));
  if (roster && !settings.pool) return { url: roster.url, repos: [], members };
  const [state, here] = await Promise.all([readPoolState(requirePool({ settings })), idHere(context)]);
  return { ...state, members, leftOut: state.repos.some(({ repo }) => (repo ?? here) === here) ? undefined : here };
}

const workerInput = v.object({
  name: v.optional(name),
  labels: v.optional(v.array(machineLabel), []),
  slots: v.optional(positive),
});

/** Runs the pool's jobs until it is interrupted. */
export async function workForPool(context: OpContext, input: v.InferInput<typeof workerInput>): Promise<void> {
  const asked = checked(workerInput, input);
  const settings = await loadSettings();
  const pool = requirePool({ settings });
  const say = (text: string): void => log(text, "worker");
  const { runWorker } = await import("../pool/run-worker.ts");
  const request = { ...asked, store: context.store, interrupt: context.interrupt(), say };
  await runWorker(settings, pool, request).catch((error) => {
    // Under a service manager, nobody sees what it prints.
    say(`Stopped: ${messageOf(error)}`);
    throw error;
  });
}
