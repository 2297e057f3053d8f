// A commit's statuses and check runs, as GraphQL lists them together.
import * as v from "valibot";
import type { HostedCheck } from "../progress.ts";

const statusNode = v.object({
  __typename: v.literal("StatusContext"),
  id: v.string(),
  context: v.string(),
  state: v.string(),
  createdAt: v.string(),
  description: v.nullable(v.string()),
  targetUrl: v.nullable(v.string()),
});
type StatusNode = v.InferOutput<typeof statusNode>;

const checkRunNode = v.object({
  __typename: v.literal("CheckRun"),
  databaseId: v.number(),
  name: v.string(),
  status: v.string(),
  conclusion: v.nullable(v.string()),
  startedAt: v.nullable(v.string()),
  title: v.nullable(v.string()),
  detailsUrl: v.nullable(v.string()),
  checkSuite: v.object({
    id: v.string(),
    status: v.string(),
    workflowRun: v.nullable(
      v.object({ databaseId: v.number(), event: v.string(), workflow: v.object({ id: v.string(), name: v.string() }) }),
    ),
  }),
});
export type CheckRunNode = v.InferOutput<typeof checkRunNode>;

export const contextNode = v.variant("__typename", [statusNode, checkRunNode]);
export type ContextNode = v.InferOutput<typeof contextNode>;

export const CONTEXT = `__typename
  ... on StatusContext { id context state createdAt description targetUrl }
  ... on CheckRun {
    databaseId name status conclusion startedAt title detailsUrl
    checkSuite { id status workflowRun { databaseId event workflow { id name } } }
  }`;

const CHECK_RUN_PREFIX = "check-";

const STATES: Record<string, HostedCheck["state"]> = {
  SUCCESS: "passed",
  NEUTRAL: "passed",
  SKIPPED: "passed",
  PENDING: "pending",
  EXPECTED: "pending",
  CANCELLED: "cancelled",
  ACTION_REQUIRED: "awaiting-approval",
};

/** A word that drover does not know is not a pass. */
export function rollupStateOf(word: string | null | undefined): HostedCheck["state"] {
  return STATES[word?.toUpperCase() ?? "PENDING"] ?? "failed";
}

/** GitHub's number for a check, if it is a check run. */
export function checkRunId({ id }: HostedCheck): string | undefined {
  return id.startsWith(CHECK_RUN_PREFIX) ? id.slice(CHECK_RUN_PREFIX.length) : undefined;
}

function fromStatus({ id, context, state, createdAt, description, targetUrl }: StatusNode): HostedCheck {
  const details = { description: description ?? "", url: targetUrl ?? "" };
  return { id: `status-${id}-${createdAt}`, name: context, state: rollupStateOf(state), ...details };
}

function fromCheckRun(node: CheckRunNode, isFromDraft: (node: CheckRunNode) => boolean): HostedCheck {
  const { workflowRun: run, status } = node.checkSuite;
  // Only Actions holds a run for approval. An app that calls for action has found something.
  const conclusion = !run && node.conclusion === "ACTION_REQUIRED" ? "FAILURE" : node.conclusion;
  return {
    id: `${CHECK_RUN_PREFIX}${node.databaseId}`,
    name: node.name,
    state: node.status === "COMPLETED" ? rollupStateOf(conclusion) : "pending",
    ...(run && node.status === "QUEUED" && { queued: true }),
    ...(node.conclusion === "SKIPPED" && { skipped: true }),
    ...(isFromDraft(node) && { fromDraft: true }),
    description: node.title ?? "",
    url: node.detailsUrl ?? "",
    ...(run && {
      workflow: run.workflow.name,
      job: { id: String(node.databaseId), run: String(run.databaseId), runFinished: status === "COMPLETED" },
    }),
  };
}

/** A try that still waits for a runner is the newest. */
function startOf({ startedAt, status }: CheckRunNode): number {
  if (startedAt) return Date.parse(startedAt);
  return status === "COMPLETED" ? 0 : Number.MAX_SAFE_INTEGER;
}

/** Outside Actions, the suite tells two apps' checks of one name apart. */
function identityOf({ name, checkSuite: { id, workflowRun: run } }: CheckRunNode): string {
  return JSON.stringify([name, run?.workflow.id ?? id, run?.event]);
}

/** Superseded check runs stay in the list, in no dependable order. Statuses are there once each. */
export function newestChecks(
  nodes: ContextNode[],
  isFromDraft: (node: CheckRunNode) => boolean = () => false,
): HostedCheck[] {
  const runs = nodes
    .filter((node) => node.__typename === "CheckRun")
    .sort((a, b) => startOf(a) - startOf(b) || a.databaseId - b.databaseId);
  const newest = new Map(runs.map((node) => [identityOf(node), fromCheckRun(node, isFromDraft)]));
  return [...nodes.filter((node) => node.__typename === "StatusContext").map(fromStatus), ...newest.values()];
}
