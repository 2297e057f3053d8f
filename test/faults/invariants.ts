// What has to hold whatever went wrong. Each function gives a list of what does not.
import { Database } from "bun:sqlite";
import { copyFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { eventually, markedProcesses } from "../../src/system/processes.ts";
import { kill } from "./kill.ts";
import { lostChanges, mergesPastGate } from "./merges.ts";

const STRAY_AFTER_MS = 20_000;

function commandOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
  } catch {
    return "";
  }
}

/** Waits for this world's processes to end by themselves, and ends those that do not. */
export async function strayProcesses({ world }) {
  const left = () => markedProcesses(`${world.root}/`);
  if (await eventually(() => left().length === 0, STRAY_AFTER_MS)) return [];
  return left().map((pid) => {
    const command = commandOf(pid).slice(0, 300);
    kill(pid);
    return `stray process: ${command}`;
  });
}

export async function falseGreens({ stored, landed, isSound }) {
  const green = stored.statuses.filter(({ state }) => state === "success");
  const found = new Set();
  for (const { sha, context } of [...green, ...landed])
    if (!(await isSound(sha, context))) found.add(`false green: ${sha} was passed or merged`);
  return [...found];
}

export function stuckPending({ stored, verdictOn }) {
  const stuck = stored.statuses.filter(({ sha, context }) => verdictOn(sha, context) === "pending");
  return [...new Set(stuck.map(({ sha, context }) => `stuck pending: ${context} on ${sha}`))];
}

/** drover's own locks die with their process. Git's are files, which stay. */
export function stuckLocks({ world, repo }, root = "") {
  const folders = [`${repo.dir}/.git`, `${root}${world.env.XDG_STATE_HOME}/drover/repos`].filter(existsSync);
  const files = folders.flatMap((folder) => readdirSync(folder, { recursive: true }));
  return files
    .filter((file) => /(refs\/.*|index|config|HEAD|packed-refs)\.lock$/.test(file))
    .map((file) => `stuck lock: ${file}`);
}

export function brokenStore({ world }, root = "") {
  const [store, copy] = [`${root}${world.env.XDG_STATE_HOME}/drover/drover.db`, world.path("copy.db")];
  for (const part of ["", "-wal"]) if (existsSync(store + part)) copyFileSync(store + part, copy + part);
  using db = new Database(copy);
  const { integrity_check: verdict } = db.query("PRAGMA integrity_check").get();
  return verdict === "ok" ? [] : [`broken store: ${verdict}`];
}

export async function changedClone({ repo, shas }) {
  const [status, tips] = await Promise.all([
    repo.git("status", "--porcelain", "--branch"),
    repo.git("for-each-ref", "--format=%(objectname)", "refs/heads"),
  ]);
  const same = status === "## main" && Bun.deepEquals(tips.split("\n").sort(), Object.values(shas).sort());
  return same ? [] : [`changed clone: ${status}`];
}

export async function wrongOutcome(stage, { outcome, expected }) {
  const found = await outcome(stage);
  return Bun.deepEquals(found, expected)
    ? []
    : [`wrong outcome: ${JSON.stringify(found)}, not ${JSON.stringify(expected)}`];
}

/** What is looked at once everything has ended. `root` is where the state folder can be seen. */
export async function leftovers(stage, scenario, root) {
  const worlds = [stage.world, ...(stage.workers?.worlds ?? [])];
  return [
    ...(await Promise.all(worlds.map((world) => strayProcesses({ world })))).flat(),
    ...(await falseGreens(stage)),
    ...(await mergesPastGate(stage, scenario)),
    ...(await lostChanges(stage)),
    ...stuckPending(stage),
    ...stuckLocks(stage, root),
    ...brokenStore(stage, root),
    ...(await changedClone(stage)),
  ];
}
