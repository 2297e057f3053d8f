import {
  initPool,
  inviteToPool,
  joinPool,
  readPool,
  revokeFromPool,
  type ServerChange,
  workForPool,
} from "../../ops/pool.ts";
import type { RepoState } from "../../pool/status.ts";
import { ExitCode } from "../../system/errors.ts";
import { formatDuration, plural, shellWord } from "../../system/text.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import { Output } from "../render/output.ts";
import { printTable } from "../render/table.ts";

export interface PoolFlags {
  json?: boolean;
}

export interface InitFlags extends PoolFlags {
  url?: string;
}

export interface RevokeFlags extends PoolFlags {
  repo?: string[];
}

export interface InviteFlags extends RevokeFlags {
  worker?: boolean;
  output?: string;
}

export interface WorkerFlags {
  label?: string[];
  name?: string;
  jobs?: number;
}

function report(flags: PoolFlags, outcome: object, ...lines: string[]): ExitCode {
  for (const line of lines) Output.for(flags).say(line);
  if (flags.json) printJson(outcome);
  return ExitCode.ok;
}

function describeServer({ config, reloaded }: ServerChange): string {
  if (reloaded) return "The running server has taken that in.";
  return `No server is running here with this config. Start it with: nats-server -c ${shellWord(config)}`;
}

export async function initCommand(flags: InitFlags): Promise<ExitCode> {
  const made = await initPool(flags);
  const next = 'Then give each person and each worker a key, with "drover pool invite".';
  return report(flags, made, `Wrote the config of a pool at ${made.url}.`, describeServer(made), next);
}

export async function inviteCommand(name: string, flags: InviteFlags): Promise<ExitCode> {
  const made = await inviteToPool(contextFor("pool", flags), { ...flags, name, repos: flags.repo });
  return report(
    flags,
    made,
    `Invited ${name} as a ${made.role} for ${made.repos.join(", ")}.`,
    describeServer(made),
    `The key is ${made.file}. Pass it on in private, for "drover pool join", and delete it here.`,
  );
}

export async function revokeCommand(name: string, flags: RevokeFlags): Promise<ExitCode> {
  const change = await revokeFromPool(contextFor("pool", flags), { name, repos: flags.repo });
  const scope = flags.repo ? ` for ${flags.repo.join(", ")}` : "";
  return report(flags, change, `Revoked ${name}'s key${scope}.`, describeServer(change));
}

export async function joinCommand(file: string, flags: PoolFlags): Promise<ExitCode> {
  const joined = await joinPool(contextFor("pool", flags), file);
  const { name, role, url, repos, otherUrl } = joined;
  return report(
    flags,
    joined,
    `This machine is ${name}, a ${role} of the pool at ${url} for ${repos.join(", ")}. You can delete ${file}.`,
    ...(otherUrl ? [`Your settings name ${otherUrl} under [pool], which is where drover connects.`] : []),
    role === "worker" ? 'Start it with "drover worker".' : '"drover pool status" shows the workers.',
  );
}

function printRepo(output: Output, { workers, queues, saved }: RepoState): void {
  if (workers.length === 0) output.say('No worker has joined. "drover worker" starts one.', "yellow");
  const rows = workers.map(({ name, labels, busy, slots, version, compatible }) => [
    name,
    labels.join(" "),
    `${busy} of ${slots}`,
    compatible ? version : `${version}, which takes no jobs from this one`,
  ]);
  printTable(output, ["Worker", "Labels", "Busy", "Version"], rows);
  const queued = queues.map(({ labels, waiting, running }) => [labels.join(" ") || "any", `${waiting}`, `${running}`]);
  printTable(output, ["Queue", "Waiting", "Taken"], queued);
  if (queues.length === 0) output.say("No job is queued.");
  output.say(`Shared passes have saved ${formatDuration(saved.ms)} in ${plural(saved.checks, "check")}.`);
}

export async function statusCommand(flags: PoolFlags): Promise<ExitCode> {
  const state = await readPool(contextFor("pool", flags));
  const output = Output.for(flags);
  for (const [at, repo] of state.repos.entries()) {
    if (at > 0) output.line();
    output.say(repo.repo ? `${repo.repo}, at ${state.url}` : `The pool at ${state.url}`, "bold");
    if (repo.problem) output.say(repo.problem, "red");
    else printRepo(output, repo);
  }
  const members = state.members?.map(({ name, role, repos }) => [name, role, repos.join(" ")]);
  if (members) printTable(output, ["Key", "Role", "Repositories"], members);
  if (state.repos.length === 0) output.say(`To see the workers at ${state.url}, invite this machine and join.`);
  if (state.leftOut) output.say(`Your key is not for this repository, ${state.leftOut}, so it uses no pool.`, "yellow");
  if (flags.json) printJson(state);
  return state.repos.some(({ problem }) => problem) ? ExitCode.couldNotRun : ExitCode.ok;
}

export async function workerCommand({ label, name, jobs }: WorkerFlags): Promise<ExitCode> {
  await workForPool(contextFor("worker", {}), { name, labels: label, slots: jobs });
  return ExitCode.ok;
}
