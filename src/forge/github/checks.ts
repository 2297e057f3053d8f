import * as v from "valibot";
import { unless } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";
import { incomplete } from "../http/graphql.ts";
import { itemsUnder } from "../http/pages.ts";
import type { HostedCheck } from "../progress.ts";
import { unknownCommit } from "../statuses.ts";
import { allNodes, connectionOf, type ListField, pageOf } from "./connection.ts";
import { failIfTimedOut } from "./job-failure.ts";
import { type CheckRunNode, CONTEXT, type ContextNode, contextNode, newestChecks, rollupStateOf } from "./rollup.ts";

const runJson = v.object({
  id: v.number(),
  name: v.nullish(v.string()),
  workflow_id: v.number(),
  event: v.string(),
  status: v.string(),
  conclusion: v.nullish(v.string()),
  run_attempt: v.nullish(v.number()),
  created_at: v.string(),
  html_url: v.string(),
});
type RunJson = v.InferOutput<typeof runJson>;

export const rollupNode = v.nullable(v.object({ id: v.string(), contexts: connectionOf(contextNode) }));
type RollupNode = v.InferOutput<typeof rollupNode>;

const rollupData = v.object({
  repository: v.nullable(v.object({ object: v.nullable(v.object({ statusCheckRollup: v.optional(rollupNode) })) })),
});

const CONTEXTS: ListField<ContextNode> = {
  on: "StatusCheckRollup",
  name: "contexts",
  select: CONTEXT,
  node: contextNode,
};

export const ROLLUP = `statusCheckRollup { id ${pageOf(CONTEXTS)} }`;

const QUERY = `query ($owner: String!, $name: String!, $sha: GitObjectID!) {
  repository(owner: $owner, name: $name) {
    object(oid: $sha) { ... on Commit { ${ROLLUP} } }
  }
}`;

/** A scheduled or hand-started run has a commit too, but does not judge it. */
const JUDGING_EVENTS = /^(push|pull_request|pull_request_target|merge_group)$/;

async function readRollup(gateway: Gateway, sha: string): Promise<RollupNode> {
  const { owner, name } = gateway.address;
  const { repository } = await gateway.graphql(rollupData, QUERY, { owner, name, sha });
  if (!repository) throw incomplete(gateway.address);
  const rollup = repository.object?.statusCheckRollup;
  if (rollup === undefined) throw unknownCommit(gateway, sha);
  return rollup;
}

async function readContexts(gateway: Gateway, sha: string, known: RollupNode | undefined): Promise<ContextNode[]> {
  const rollup = known === undefined ? await readRollup(gateway, sha) : known;
  return rollup ? allNodes(gateway, rollup.id, CONTEXTS, rollup.contexts) : [];
}

/** The newest of each workflow and event. An Enterprise Server without Actions answers 404. */
async function readRuns(gateway: Gateway, sha: string): Promise<RunJson[]> {
  const listing = gateway.list(itemsUnder("workflow_runs", runJson), "GET /repos/{owner}/{repo}/actions/runs", {
    head_sha: sha,
    exclude_pull_requests: true,
  });
  const runs = ((await unless([404], listing)) ?? []).filter(({ event }) => JUDGING_EVENTS.test(event));
  return [...new Map(runs.sort((a, b) => a.id - b.id).map((run) => [`${run.workflow_id} ${run.event}`, run])).values()];
}

/**
 * The rollup holds only jobs. A run needs its own entry when none of them shows its state: it awaits approval, has jobs
 * to come, could not start one, or failed in a job that has the same name as one that passed.
 */
function unlisted(run: RunJson, checks: HostedCheck[]): HostedCheck[] {
  const jobs = checks.filter(({ job }) => job?.run === String(run.id));
  const state = rollupStateOf(run.status === "action_required" ? run.status : run.conclusion);
  const shown = jobs.some((job) => (state === "pending" ? job.state === "pending" : job.state !== "passed"));
  if (shown || state === "passed") return [];
  const name = run.name ?? "workflow";
  const id = `workflow-${run.id}-${run.run_attempt ?? 1}`;
  const description = (run.conclusion ?? run.status).replaceAll("_", " ");
  return [{ id, name, workflow: name, state, description, url: run.html_url }];
}

interface Known {
  /** When the pull request was last marked ready. It is compared only with GitHub's own times. */
  readyAt?: string;
  /** This commit's, where another query has brought it along. */
  rollup?: RollupNode;
}

export async function readChecks(
  gateway: Gateway,
  sha: string,
  { readyAt, rollup }: Known = {},
): Promise<HostedCheck[]> {
  const [nodes, runs] = await Promise.all([readContexts(gateway, sha, rollup), readRuns(gateway, sha)]);
  const began = new Map(runs.map(({ id, created_at }) => [id, created_at]));
  // A job that starts late still goes by the event that began its run.
  const isFromDraft = ({ checkSuite: { workflowRun: run }, startedAt }: CheckRunNode): boolean =>
    run !== null && Date.parse(began.get(run.databaseId) ?? startedAt ?? "") < Date.parse(readyAt ?? "");
  const checks: HostedCheck[] = [];
  for (const check of newestChecks(nodes, isFromDraft)) checks.push(await failIfTimedOut(gateway, check));
  return [...checks, ...runs.flatMap((run) => unlisted(run, checks))];
}
