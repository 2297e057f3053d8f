// Gitea has only statuses. Actions posts one for each job, which links to that job's page.

import * as v from "valibot";
import { STATUSES } from "../check-watch.ts";
import { unless } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";
import { itemsUnder } from "../http/pages.ts";
import type { HostedCheck, JobFailure } from "../progress.ts";
import { readRepository } from "../repository.ts";
import { unknownCommit } from "../statuses.ts";
import { listCounted } from "./counted.ts";
import { readDefinition } from "./definition.ts";

const statusJson = v.object({
  id: v.number(),
  context: v.string(),
  status: v.string(),
  description: v.nullish(v.string()),
  target_url: v.nullish(v.string()),
});
type StatusJson = v.InferOutput<typeof statusJson>;

const statusesJson = itemsUnder(STATUSES.key, statusJson);

const jobJson = v.object({
  id: v.number(),
  name: v.nullish(v.string()),
  html_url: v.string(),
  steps: v.nullish(v.array(v.object({ name: v.string(), conclusion: v.nullish(v.string()) }))),
});
type JobJson = v.InferOutput<typeof jobJson>;

const runJson = v.object({
  id: v.number(),
  html_url: v.string(),
  /** The workflow file's name, an `@` and a ref. */
  path: v.nullish(v.string()),
  head_sha: v.nullish(v.string()),
});
type RunJson = v.InferOutput<typeof runJson>;

const runsJson = itemsUnder("workflow_runs", runJson);

const JOB_PAGE = /\/actions\/runs\/(\d+)\/jobs\/(\d+)$/;
const NOT_TAKEN = ["Waiting to run", "Blocked by required conditions"];
const STATES: Record<string, HostedCheck["state"]> = { success: "passed", skipped: "passed", pending: "pending" };

/** Actions links to its own server without naming it. */
function toCheck(json: StatusJson, all: StatusJson[], api: string): HostedCheck {
  const { id, context: name, status } = json;
  const [link, description] = [json.target_url ?? "", json.description ?? ""];
  const url = (link && URL.parse(link, api)?.href) || "";
  const check: HostedCheck = { id: `status-${id}`, name, state: STATES[status] ?? "failed", description, url };
  // Older servers post a skipped job as a success.
  if (status === "skipped" || description === "Has been skipped") check.skipped = true;
  const [, run, job] = (link.startsWith("/") && link.match(JOB_PAGE)) || [];
  if (!run || !job) return check;
  const running = all.some((other) => other.status === "pending" && other.target_url?.match(JOB_PAGE)?.[1] === run);
  return {
    ...check,
    ...(description === "Has been cancelled" && { state: "cancelled" }),
    ...(status === "pending" && NOT_TAKEN.includes(description) && { queued: true }),
    workflow: name.split(" / ")[0],
    job: { id: job, run, runFinished: !running },
  };
}

export async function readChecks(gateway: Gateway, sha: string): Promise<HostedCheck[]> {
  const statuses = await unless([404], gateway.list(statusesJson, STATUSES.route, { sha }));
  if (statuses) return statuses.map((json) => toCheck(json, statuses, gateway.address.api));
  await readRepository(gateway);
  throw unknownCommit(gateway, sha);
}

/** One request fewer than `readChecks`, for telling whether they have changed. */
export async function glanceAtChecks(gateway: Gateway, sha: string): Promise<HostedCheck[]> {
  const { items } = await listCounted(gateway, statusesJson, STATUSES.route, { sha });
  return items.map((json) => toCheck(json, items, gateway.address.api));
}

/** A page's address counts runs per repository, and the API takes ids. The newest runs come first. */
async function findJob(gateway: Gateway, url: string): Promise<{ run: RunJson; job?: JobJson } | undefined> {
  const path = new URL(url).pathname;
  const pathOf = ({ html_url }: { html_url: string }): string => new URL(html_url, url).pathname;
  for (let page = 1; ; page++) {
    const runs = await gateway.read(runsJson, "GET /repos/{owner}/{repo}/actions/runs", { page, limit: 50 });
    if (runs.length === 0) return undefined;
    const run = runs.find((known) => path.startsWith(`${pathOf(known)}/`));
    if (!run) continue;
    const route = "GET /repos/{owner}/{repo}/actions/runs/{run}/jobs";
    const jobs = await gateway.list(itemsUnder("jobs", jobJson), route, { run: run.id });
    return { run, job: jobs.find((job) => pathOf(job) === path) };
  }
}

/** Older servers and Forgejo lack these routes, and there the status's description is all there is. */
export async function readJobFailure(gateway: Gateway, check: HostedCheck): Promise<JobFailure> {
  const notes = [check.description].filter(Boolean);
  const { run, job } = (check.job && (await unless([403, 404], findJob(gateway, check.url)))) ?? {};
  if (!run || !job) return { started: true, notes, log: "" };
  const steps = job.steps ?? [];
  const step = steps.find(({ conclusion }) => conclusion === "failure")?.name;
  const [file] = run.path?.split("@refs/") ?? [];
  const [log, definition] = await Promise.all([
    gateway.jobLog(job.id),
    file && run.head_sha && job.name ? readDefinition(gateway, file, run.head_sha, job.name) : undefined,
  ]);
  return { step, started: steps.length > 0, notes, log, definition };
}
