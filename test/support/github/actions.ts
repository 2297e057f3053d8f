// Workflow runs and their jobs. A run is `{ id, sha, workflow, event, attempt, jobs, conclusion?, busy?, app? }`.
// With `app`, it is that app's suite of check runs, of which Actions knows nothing.
import { now } from "./clock.ts";

const PASSING = ["success", "neutral", "skipped"];

export const passes = (job) => PASSING.includes(job.conclusion);
export const runsOn = (repo, sha) => repo.runs.filter((run) => run.sha === sha);
export const jobsOn = (repo, sha) => runsOn(repo, sha).flatMap((run) => run.jobs);
/** Without the tries that a re-run has replaced. */
export const currentJobs = (run) => [...new Map(run.jobs.map((job) => [job.name, job])).values()];

export function runState(run) {
  if (run.conclusion) return { status: "completed", conclusion: run.conclusion };
  const jobs = currentJobs(run);
  if (run.busy || jobs.some(({ status }) => status !== "completed")) return { status: "in_progress", conclusion: null };
  const ends = jobs.filter((job) => !passes(job)).map(({ conclusion }) => conclusion);
  if (ends.length === 0) return { status: "completed", conclusion: "success" };
  return { status: "completed", conclusion: ends.every((end) => end === "cancelled") ? "cancelled" : "failure" };
}

export function addRun(repo, sha, { workflow = "CI", event, ...fields } = {}) {
  event ??= repo.groupCommits.has(sha) ? "merge_group" : "pull_request";
  repo.runs.push({ id: repo.nextId(), sha, workflow, event, attempt: 1, jobs: [], createdAt: now(), ...fields });
  return repo.runs.at(-1);
}

function newJob(repo, run, name) {
  run.jobs.push({ id: repo.nextId(), run, name, status: "queued", conclusion: null, startedAt: null, annotations: [] });
  return run.jobs.at(-1);
}

/** Moves an unfinished job of that name on. After a finished one, it starts a new run, which supersedes it. */
export function reportJob(
  repo,
  sha,
  { name = "test", app, workflow = app ?? "CI", event, status = "completed", ...fields },
) {
  const latest = runsOn(repo, sha).findLast((run) => run.workflow === workflow && (!event || run.event === event));
  const earlier = latest?.jobs.findLast((job) => job.name === name);
  const fresh = !latest || latest.conclusion || earlier?.status === "completed";
  const run = fresh ? addRun(repo, sha, { workflow, event, app }) : latest;
  const job = (!fresh && earlier) || newJob(repo, run, name);
  const conclusion = status === "completed" ? (fields.conclusion ?? "success") : null;
  return Object.assign(job, { startedAt: now(), ...fields, status, conclusion });
}

/** A script that throws shows as a failed job, so that nothing waits for it forever. */
async function scriptedJobs(repo, sha, attempt) {
  try {
    return (await repo.ci(sha, attempt)) ?? [];
  } catch (error) {
    return [{ name: "the scripted CI threw", conclusion: "failure", log: String(error.stack) }];
  }
}

/** Runs the repository's scripted CI on a commit that has had none. Until it answers, a run is in progress. */
export async function startCi(repo, sha) {
  if (!repo.ci || repo.tested.has(sha)) return;
  repo.tested.add(sha);
  const run = addRun(repo, sha, { busy: true });
  for (const job of await scriptedJobs(repo, sha, 1)) reportJob(repo, sha, job);
  run.busy = false;
  if (run.jobs.length === 0) repo.runs.splice(repo.runs.indexOf(run), 1);
  await repo.changed();
}

/** Queues the failed jobs again. Each stays queued until the scripted CI or the test reports it. */
export async function rerun(repo, run) {
  const failed = currentJobs(run).filter((job) => !passes(job));
  const names = failed.map(({ name }) => name);
  for (const name of names) newJob(repo, run, name);
  repo.reruns.push({ sha: run.sha, workflow: run.workflow, attempt: ++run.attempt, jobs: names });
  if (!repo.ci) return;
  for (const job of await scriptedJobs(repo, run.sha, run.attempt)) {
    const { name = "test", workflow = "CI" } = job;
    if (workflow === run.workflow && names.includes(name)) reportJob(repo, run.sha, { ...job, event: run.event });
  }
  await repo.changed();
}
