import { currentJobs, passes, rerun, runState, runsOn } from "../actions.ts";
import { ApiError, notFound, paginate } from "../http.ts";

function findJob({ repo, id }) {
  const job = repo.runs.flatMap((run) => run.jobs).find((known) => known.id === Number(id));
  if (!job) throw notFound();
  return job;
}

function listRuns({ state, repo, url }) {
  const sha = url.searchParams.get("head_sha");
  const runs = repo.runs
    .filter((run) => !run.app && (!sha || run.sha === sha))
    .map((run) => ({
      ...{ id: run.id, name: run.workflow, workflow_id: Bun.hash.crc32(run.workflow), event: run.event },
      ...{ head_sha: run.sha, run_attempt: run.attempt, created_at: run.createdAt, ...runState(run) },
      html_url: `${state.origin}/${repo.fullName}/actions/runs/${run.id}`,
    }));
  return paginate(url, runs.reverse(), (page) => ({ total_count: runs.length, workflow_runs: page }));
}

function showJob(call) {
  const { id, run, name, status, conclusion, step = "Run tests", noSteps } = findJob(call);
  const steps = [
    { number: 1, name: "Set up job", status: "completed", conclusion: "success" },
    { number: 2, name: step, status, conclusion },
  ];
  return { id, run_id: run.id, head_sha: run.sha, name, status, conclusion, steps: noSteps ? [] : steps };
}

function redirectToLog(call) {
  const { log = "", noSteps, status } = findJob(call);
  if (noSteps || status !== "completed") throw notFound();
  if (log === null) throw new ApiError(410, "Gone");
  return new Response(null, { status: 302, headers: { location: call.state.storage.publish(log) } });
}

function showCheckRun(call) {
  const { id, name, status, conclusion, summary = null, annotations } = findJob(call);
  const output = { title: null, summary, text: null, annotations_count: annotations.length };
  return { id, name, status, conclusion, output };
}

/** By default, without the tries that a re-run has replaced. */
function listCheckRuns({ repo, ref, url }) {
  const wanted = url.searchParams.get("status");
  const jobs = runsOn(repo, ref)
    .flatMap(currentJobs)
    .filter(({ status }) => !wanted || status === wanted)
    .map(({ id, name, status, conclusion }) => ({ id, name, status, conclusion }));
  return paginate(url, jobs.reverse(), (page) => ({ total_count: jobs.length, check_runs: page }));
}

function listAnnotations(call) {
  const annotations = findJob(call).annotations.map((note) => ({
    ...{ path: ".github", start_line: 1, annotation_level: "failure" },
    ...(typeof note === "string" ? { message: note } : note),
  }));
  return paginate(call.url, annotations);
}

function rerunFailed({ repo, id }) {
  const run = repo.runs.find((known) => known.id === Number(id));
  if (!run) throw notFound();
  if (runState(run).status !== "completed") throw new ApiError(403, "This workflow is already running");
  if (currentJobs(run).every(passes)) throw new ApiError(403, "This workflow run cannot be retried");
  rerun(repo, run);
  return Response.json({}, { status: 201 });
}

export const actionRoutes = [
  ["GET", "/actions/runs", "read", listRuns],
  ["POST", "/actions/runs/:id/rerun-failed-jobs", "write", rerunFailed],
  ["GET", "/actions/jobs/:id", "read", showJob],
  ["GET", "/actions/jobs/:id/logs", "read", redirectToLog],
  ["GET", "/commits/:ref/check-runs", "read", listCheckRuns],
  ["GET", "/check-runs/:id", "read", showCheckRun],
  ["GET", "/check-runs/:id/annotations", "read", listAnnotations],
];
