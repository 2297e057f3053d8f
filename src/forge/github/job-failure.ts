import * as v from "valibot";
import type { Gateway } from "../http/gateway.ts";
import { type HostedCheck, type JobFailure, tellsOfTimeLimit } from "../progress.ts";
import { checkRunId, rollupStateOf } from "./rollup.ts";

const jobJson = v.object({
  steps: v.nullish(v.array(v.object({ name: v.string(), conclusion: v.nullish(v.string()) }))),
});

const checkRunJson = v.object({
  output: v.object({ title: v.nullish(v.string()), summary: v.nullish(v.string()), text: v.nullish(v.string()) }),
});

const annotationJson = v.object({
  path: v.string(),
  start_line: v.number(),
  message: v.nullish(v.string()),
});
type AnnotationJson = v.InferOutput<typeof annotationJson>;

const CHECK_RUN = "GET /repos/{owner}/{repo}/check-runs/{id}";

/** GitHub files a note that is about no file under `.github`. */
function noteOf({ path, start_line, message }: AnnotationJson): string | null | undefined {
  return message && (path === ".github" ? message : `${path}:${start_line}: ${message}`);
}

function readAnnotations(gateway: Gateway, id: string): Promise<AnnotationJson[]> {
  return gateway.list(v.array(annotationJson), `${CHECK_RUN}/annotations`, { id });
}

/** One failure can cancel dozens of jobs, too many to ask about at every look. */
const timedOutJobs = new WeakMap<Gateway, Map<string, boolean>>();

/** GitHub reports a job that ran out of time as cancelled, and only a note on it says otherwise. */
export async function failIfTimedOut(gateway: Gateway, check: HostedCheck): Promise<HostedCheck> {
  if (check.state !== "cancelled" || !check.job) return check;
  const { id } = check.job;
  const known = timedOutJobs.get(gateway) ?? new Map<string, boolean>();
  const timedOut =
    known.get(id) ?? (await readAnnotations(gateway, id)).some(({ message }) => tellsOfTimeLimit(message ?? ""));
  timedOutJobs.set(gateway, known.set(id, timedOut));
  return timedOut ? { ...check, state: "failed" } : check;
}

async function readNotes(gateway: Gateway, id: string): Promise<string[]> {
  const [data, annotations] = await Promise.all([
    gateway.read(checkRunJson, CHECK_RUN, { id }),
    readAnnotations(gateway, id),
  ]);
  const { title, summary, text } = data.output;
  return [...annotations.map(noteOf), title, summary, text].flatMap((note) => note || []);
}

export async function readJobFailure(gateway: Gateway, check: HostedCheck): Promise<JobFailure> {
  const id = checkRunId(check);
  // With a workflow but no check run, it is a run that never got as far as a job.
  if (!id) return { started: !check.workflow, notes: [check.description].filter(Boolean), log: "" };
  if (!check.job) return { started: true, notes: await readNotes(gateway, id), log: "" };
  const [data, notes, log] = await Promise.all([
    gateway.read(jobJson, "GET /repos/{owner}/{repo}/actions/jobs/{id}", { id }),
    readNotes(gateway, id),
    gateway.jobLog(id),
  ]);
  const steps = data.steps ?? [];
  const first = (state: string): string | undefined =>
    steps.find((step) => rollupStateOf(step.conclusion) === state)?.name;
  // A job that runs out of time has its step cancelled.
  return { step: first("failed") ?? first("cancelled"), started: steps.length > 0, notes, log };
}
