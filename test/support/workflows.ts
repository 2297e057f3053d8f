import { RepoFiles } from "../../src/scripts/repo-files.ts";
import { fromWorkflows } from "../../src/setup/init/workflows/workflows.ts";
import { World } from "./world.ts";

export const CI = ".github/workflows/ci.yml";
export const json = JSON.stringify;
export const steps = (...runs) => ({ steps: runs.map((run) => (typeof run === "string" ? { run } : run)) });
export const workflow = (jobs, more = {}) => json({ on: "pull_request", jobs, ...more });
export const ci = (jobs, more = {}) => ({ [CI]: workflow(jobs, more) });
export const uses = (action, given = {}, more = {}) => ({ uses: action, with: given, ...more });

export const machineWith = ({ programs = [], versions = {}, rustup = [] } = {}) => ({
  arch: "x64",
  versions,
  rustup,
  has: (program) => programs.includes(program),
});

export async function filesOf(world, contents) {
  const repo = await world.repo();
  repo.write(contents);
  await repo.git("add", "-A");
  return RepoFiles.open(repo.dir);
}

/** The draft of a repository with these files, with shortcuts to what tests look at. */
export async function draftOf(contents, { accepted = [], ...options }: any = {}) {
  using world = new World();
  const files = await filesOf(world, contents);
  const given = { platform: "linux", machine: machineWith(), ...options, accepted: new Set(accepted) };
  const draft = await fromWorkflows(files, given);
  const tasks = draft.jobs.flatMap((job) => job.tasks);
  return {
    ...draft,
    tasks,
    commands: tasks.map(({ script }) => script),
    kinds: draft.omissions.map(({ kind }) => kind),
    said: draft.omissions.map(({ where, reason }) => `${where}: ${reason}`).join("\n"),
    rows: Object.fromEntries(draft.coverage.map((row) => [row.job, row])),
    states: Object.fromEntries(draft.coverage.map(({ job, state }) => [job, state])),
  };
}
