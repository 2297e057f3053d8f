// The server's own files: its certificate, who may use it, and the config that NATS reads.
import { chmodSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { DroverError } from "../system/errors.ts";
import { capture, NOT_STARTED } from "../system/exec.ts";
import { readText, writeText } from "../system/files.ts";
import { configDir, stateDir } from "../system/paths.ts";
import { isLoopback, type PoolKey, SERVER_NAME, tokenOf } from "./key.ts";
import { BUNDLES, JOBS, LEASES, PASSES, read, Subject } from "./protocol.ts";
import { newPair } from "./sign.ts";

const rosterSchema = v.object({
  url: v.string(),
  /** Only their public keys, by repository. */
  members: v.array(
    v.object({ name: v.string(), role: v.picklist(["member", "worker"]), keys: v.record(v.string(), v.string()) }),
  ),
});
export type Roster = v.InferOutput<typeof rosterSchema>;

export function serverFile(
  name: "server.conf" | "members.json" | "certificate.pem" | "private.pem" | "server.pid",
): string {
  return join(configDir(), "pool", name);
}

function permissionsOf(name: string): unknown {
  const own = tokenOf(name);
  const streams = [`KV_${PASSES}`, `KV_${LEASES}`, `OBJ_${BUNDLES}`];
  const allow = [
    ...[Subject.job("*"), Subject.ring("*"), Subject.cancel, Subject.roll],
    ...[`$KV.${PASSES}.failed.*`, `$KV.${PASSES}.saved.*`, `$KV.${LEASES}.*`, `$O.${BUNDLES}.>`],
    ...streams.map((stream) => `$JS.API.STREAM.MSG.GET.${stream}`),
    ...["$JS.API.INFO", "$JS.API.STREAM.INFO.*", `$JS.API.CONSUMER.LIST.${JOBS}`],
  ];
  return {
    publish: { allow },
    subscribe: { allow: [`_INBOX.${own}.>`, Subject.run(own, "*")] },
    allow_responses: true,
  };
}

/** As JSON, which NATS reads. */
function serverConfig({ url, members }: Roster): string {
  const { hostname, port } = new URL(url);
  const users = members.flatMap(({ name, role, keys }) =>
    Object.entries(keys).map(([repo, nkey]) => ({
      repo,
      nkey,
      permissions: role === "member" ? permissionsOf(name) : undefined,
    })),
  );
  const accounts = [...Map.groupBy(users, ({ repo }) => repo)].map(([repo, own]) => [
    `repo-${tokenOf(repo)}`,
    { jetstream: "enabled", users: own.map(({ nkey, permissions }) => ({ nkey, permissions })) },
  ]);
  // A server with no user at all lets everyone in. Nobody has this one's key.
  const nobody = { users: [{ nkey: newPair().nkey }] };
  const config = {
    listen: `${isLoopback(url) ? hostname : "0.0.0.0"}:${port || 4222}`,
    pid_file: serverFile("server.pid"),
    tls: { cert_file: serverFile("certificate.pem"), key_file: serverFile("private.pem") },
    jetstream: { store_dir: join(stateDir(), "pool-server") },
    accounts: { nobody, ...Object.fromEntries(accounts) },
  };
  return `# Written by "drover pool", which replaces it.\n${JSON.stringify(config, null, 2)}\n`;
}

export function readRoster(): Roster {
  const path = serverFile("members.json");
  const text = readText(path);
  if (text === undefined) throw new DroverError('This machine has no pool\'s server. "drover pool init" sets one up.');
  const roster = read(rosterSchema, { string: () => text });
  if (!roster)
    throw new DroverError(`${path} is damaged. Delete it, run "drover pool init", and invite everyone again.`);
  return roster;
}

/** Returns whether a running server has been told. It then drops whoever is no longer in it. */
export async function saveRoster(roster: Roster): Promise<boolean> {
  writeText(serverFile("server.conf"), serverConfig(roster), 0o600);
  writeText(serverFile("members.json"), `${JSON.stringify(roster, null, 2)}\n`, 0o600);
  const pid = Number(readText(serverFile("server.pid")));
  // The number may have passed to another program.
  const isServer = pid > 1 && (await capture(["ps", "-o", "comm=", "-p", `${pid}`])).stdout.includes("nats-server");
  return isServer && process.kill(pid, "SIGHUP");
}

/** One that is there stays, since every key pins it. */
export async function makeCertificate(): Promise<void> {
  const [certificate, key] = [serverFile("certificate.pem"), serverFile("private.pem")];
  if (existsSync(certificate) && existsSync(key)) return;
  mkdirSync(join(certificate, ".."), { recursive: true, mode: 0o700 });
  const request = `openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=${SERVER_NAME}`.split(" ");
  const names = ["-addext", `subjectAltName=DNS:${SERVER_NAME}`];
  const made = await capture([...request, ...names, "-keyout", key, "-out", certificate]);
  if (made.exitCode === NOT_STARTED)
    throw new DroverError("drover makes the pool's certificate with openssl. Install it.");
  if (made.exitCode !== 0) throw new DroverError(`openssl could not make a certificate: ${made.stderr.trim()}`);
  chmodSync(key, 0o600);
}

/** New keys in place of any that the name had. The roster keeps only their public halves. */
export function withInvited(roster: Roster, name: string, role: PoolKey["role"], repos: string[]): [Roster, PoolKey] {
  const pairs = repos.map((repo) => [repo, newPair()] as const);
  const keys = Object.fromEntries(pairs.map(([repo, { nkey }]) => [repo, nkey]));
  const members = [...roster.members.filter((other) => other.name !== name), { name, role, keys }];
  const certificate = readText(serverFile("certificate.pem")) ?? "";
  return [
    { ...roster, members },
    { url: roster.url, name, role, certificate, repos: Object.fromEntries(pairs) },
  ];
}

/** With no `repos`, from all of them. */
export function withRevoked(roster: Roster, name: string, repos: string[]): Roster {
  const member = roster.members.find((one) => one.name === name);
  const names = roster.members.map((one) => one.name).join(", ") || "nobody";
  if (!member) throw new DroverError(`Nobody in the pool is named "${name}". It has ${names}.`);
  const stray = repos.find((repo) => !Object.hasOwn(member.keys, repo));
  if (stray) throw new DroverError(`${name} has no key for ${stray}, only for ${Object.keys(member.keys).join(", ")}.`);
  const kept = Object.entries(member.keys).filter(([repo]) => repos.length > 0 && !repos.includes(repo));
  const rest = kept.length > 0 ? [{ ...member, keys: Object.fromEntries(kept) }] : [];
  return { ...roster, members: roster.members.flatMap((one) => (one === member ? rest : one)) };
}
