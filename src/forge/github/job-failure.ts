import type { Gateway } from "../http/gateway.ts";
import type { HostedCheck, JobFailure } from "../progress.ts";
import { checkRunId, rollupStateOf } from "./rollup.ts";

interface JobJson {
  steps?: { name: string; conclusion: string | null }[];
}

interface CheckRunJson {
  output: { title: string | null; summary: string | null; text: string | null };
}

interface AnnotationJson {
  path: string;
  start_line: number;
  message: string | null;
}

const CHECK_RUN = "GET /repos/{owner}/{repo}/check-runs/{id}";

/** GitHub files a note that is about no file under `.github`. */
function noteOf({ path, start_line, message }: AnnotationJson): string | null {
  return message && (path === ".github" ? message : `${path}:${start_line}: ${message}`);
}

async function readNotes(gateway: Gateway, id: string): Promise<string[]> {
  const [{ data }, annotations] = await Promise.all([
    gateway.request<CheckRunJson>(CHECK_RUN, { id }),
    gateway.list<AnnotationJson>(`${CHECK_RUN}/annotations`, { id }),
  ]);
  const { title, summary, text } = data.output;
  return [...annotations.map(noteOf), title, summary, text].flatMap((note) => note || []);
}

export async function readJobFailure(gateway: Gateway, check: HostedCheck): Promise<JobFailure> {
  const id = checkRunId(check);
  // With a workflow but no check run, it is a run that never got as far as a job.
  if (!id) return { started: !check.workflow, notes: [check.description].filter(Boolean), log: "" };
  if (!check.job) return { started: true, notes: await readNotes(gateway, id), log: "" };
  const [{ data }, notes, log] = await Promise.all([
    gateway.request<JobJson>("GET /repos/{owner}/{repo}/actions/jobs/{id}", { id }),
    readNotes(gateway, id),
    gateway.jobLog(id),
  ]);
  const { steps = [] } = data;
  const first = (state: string): string | undefined =>
    steps.find((step) => rollupStateOf(step.conclusion) === state)?.name;
  // A job that runs out of time has its step cancelled.
  return { step: first("failed") ?? first("cancelled"), started: steps.length > 0, notes, log };
}
