// Two rounds: one query for the pull request, its discussion and its checks, then what only REST tells of runs and rules.

import * as v from "valibot";
import type { Gateway } from "../http/gateway.ts";
import { incomplete } from "../http/graphql.ts";
import type { QueueRemoval, Snapshot } from "../progress.ts";
import type { PullRequest, Review } from "../pulls.ts";
import { noSuchBranch } from "../repository.ts";
import { GHOST, PULLS, type PullJson, pullJson } from "../rest-forge.ts";
import { ROLLUP, readChecks, rollupNode } from "./checks.ts";
import { allNodes, connectionOf, type ListField, pageOf, readPullNode } from "./connection.ts";
import { DISCUSSION, discussionNode, wholeDiscussion } from "./discussion.ts";
import { BRANCH, branchNode, SETTINGS, settingsNode, wholeRules } from "./rules.ts";

const commitNode = v.nullable(v.object({ oid: v.string() }));

const removalNode = v.object({
  id: v.string(),
  reason: v.nullable(v.string()),
  createdAt: v.string(),
  beforeCommit: commitNode,
});
type RemovalNode = v.InferOutput<typeof removalNode>;

const pullNode = v.object({
  ...discussionNode.entries,
  number: v.number(),
  url: v.string(),
  title: v.string(),
  body: v.string(),
  state: v.picklist(["OPEN", "CLOSED", "MERGED"]),
  isDraft: v.boolean(),
  author: v.nullable(v.object({ __typename: v.string(), login: v.string() })),
  labels: v.nullable(connectionOf(v.object({ name: v.string() }))),
  headRefOid: v.string(),
  headRef: v.nullable(v.object({ target: commitNode })),
  headRefName: v.string(),
  commits: v.object({
    nodes: v.nullable(v.array(v.object({ commit: v.object({ oid: v.string(), statusCheckRollup: rollupNode }) }))),
  }),
  headRepository: v.nullable(v.object({ name: v.string(), owner: v.object({ login: v.string() }) })),
  baseRefName: v.string(),
  baseRefOid: v.string(),
  baseRef: v.nullable(branchNode),
  mergeStateStatus: v.string(),
  reviewDecision: v.nullable(v.string()),
  mergeCommit: commitNode,
  isMergeQueueEnabled: v.boolean(),
  mergeQueueEntry: v.nullable(v.object({ headCommit: commitNode })),
  timelineItems: v.object({ nodes: v.nullable(v.array(removalNode)) }),
  readied: v.object({ nodes: v.nullable(v.array(v.object({ createdAt: v.string() }))) }),
});
type PullNode = v.InferOutput<typeof pullNode>;

const repositoryNode = v.object({
  ...settingsNode.entries,
  defaultBranchRef: v.nullable(v.object({ name: v.string() })),
  pullRequest: v.nullable(pullNode),
});

const LABELS: ListField<{ name: string }> = {
  on: "PullRequest",
  name: "labels",
  select: "name",
  node: v.object({ name: v.string() }),
};

const QUERY = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    ${SETTINGS} defaultBranchRef { name }
    pullRequest(number: $number) {
      number url title body state isDraft author { __typename login } ${pageOf(LABELS)}
      headRefOid headRef { target { oid } } headRefName headRepository { name owner { login } }
      commits(last: 1) { nodes { commit { oid ${ROLLUP} } } }
      baseRefName baseRefOid baseRef { ${BRANCH} }
      mergeStateStatus reviewDecision mergeCommit { oid } isMergeQueueEnabled mergeQueueEntry { headCommit { oid } }
      timelineItems(last: 2, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) {
        nodes { ... on RemovedFromMergeQueueEvent { id reason createdAt beforeCommit { oid } } }
      }
      readied: timelineItems(last: 1, itemTypes: [READY_FOR_REVIEW_EVENT]) {
        nodes { ... on ReadyForReviewEvent { createdAt } }
      }
      ${DISCUSSION}
    }
  }
}`;

const STATES = { OPEN: "open", CLOSED: "closed", MERGED: "merged" } as const;

/** The reason is free text, seen in the timeline's spelling and in that of webhooks. */
const REASONS: Record<string, QueueRemoval["reason"]> = {
  failed_checks: "failed-checks",
  ci_failure: "failed-checks",
  checks_timed_out: "timed-out",
  ci_timeout: "timed-out",
  merge_conflict: "conflict",
  manual: "manual",
};

/** A merge by the queue is a removal too. */
function lastRemoval(nodes: RemovalNode[], merged: boolean): QueueRemoval | null {
  const removals = nodes
    .filter(({ reason }) => !/^merged?$/i.test(reason ?? ""))
    .map(({ id, reason, createdAt, beforeCommit }) => ({
      id,
      reason: REASONS[reason?.toLowerCase() ?? ""] ?? "other",
      sha: beforeCommit?.oid ?? null,
      at: Date.parse(createdAt),
    }));
  return removals.findLast(({ reason }) => !merged || reason !== "other") ?? null;
}

/** GitHub moves a pull request's head some time after the push, and until then only the branch shows it. */
function headOf({ state, headRef, headRefOid }: PullNode): string {
  return (state === "OPEN" && headRef?.target?.oid) || headRefOid;
}

function toPull(node: PullNode, labels: { name: string }[]): PullRequest {
  const { number, url, title, body, author, headRepository: from } = node;
  return {
    ...{ number, url, title, body, state: STATES[node.state], draft: node.isDraft },
    // As REST spells it, so that an app is not taken for the user of the same name.
    author: author ? `${author.login}${author.__typename === "Bot" ? "[bot]" : ""}` : GHOST,
    labels: labels.map(({ name }) => name),
    head: {
      sha: headOf(node),
      branch: node.headRefName,
      repo: from && { owner: from.owner.login, name: from.name },
    },
    base: { branch: node.baseRefName },
  };
}

/** An app is no collaborator, so only GitHub's own decision shows whether its approval has weight. */
function approvingApps(reviews: Review[]): number {
  const verdicts = reviews.filter(({ author, state }) => author.bot && state !== "commented");
  const latest = new Map(verdicts.map(({ author, state }) => [author.login, state]));
  return [...latest.values()].filter((state) => state === "approved").length;
}

export async function readSnapshot(gateway: Gateway, number: number): Promise<Snapshot> {
  const { owner, name } = gateway.address;
  const data = v.object({ repository: v.nullable(repositoryNode) });
  const { repository: settings } = await gateway.graphql(data, QUERY, { owner, name, number });
  const node = settings?.pullRequest;
  if (!settings || !node?.timelineItems.nodes || !node.readied.nodes) throw incomplete(gateway.address);
  const tip = node.baseRef?.target?.oid;
  if (!tip && node.state === "OPEN") throw noSuchBranch(gateway.address, node.baseRefName);
  const head = headOf(node);
  const rollup = node.commits.nodes?.find(({ commit }) => commit.oid === head)?.commit.statusCheckRollup;
  const [labels, discussion, checks, rules] = await Promise.all([
    allNodes(gateway, node.id, LABELS, node.labels),
    wholeDiscussion(gateway, node),
    readChecks(gateway, head, { readyAt: node.readied.nodes[0]?.createdAt, rollup }),
    wholeRules(gateway, node.baseRefName, { settings, node: node.baseRef, mergeQueue: node.isMergeQueueEnabled }),
  ]);
  return {
    pull: toPull(node, labels),
    baseSha: tip ?? node.baseRefOid,
    offDefault: node.baseRefName !== settings.defaultBranchRef?.name || undefined,
    readOnly: ["READ", "TRIAGE"].includes(settings.viewerPermission ?? "") || undefined,
    checks,
    discussion,
    // Only an admin can read that classic protection demands this, but anyone sees its effect.
    rules: { ...rules, upToDate: rules.upToDate || node.mergeStateStatus === "BEHIND" },
    reviewOwed: ["REVIEW_REQUIRED", "CHANGES_REQUESTED"].includes(node.reviewDecision ?? "") || undefined,
    appApprovals: node.reviewDecision === "APPROVED" ? approvingApps(discussion.reviews) : undefined,
    queue: node.mergeQueueEntry && { sha: node.mergeQueueEntry.headCommit?.oid ?? null },
    removal: lastRemoval(node.timelineItems.nodes, node.state === "MERGED"),
    mergedAs: node.state === "MERGED" ? (node.mergeCommit?.oid ?? null) : null,
  };
}

/** GitHub changes the base itself when the branch below in a stack is merged and deleted. */
const CHANGES = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      timelineItems(last: 1, itemTypes: [BASE_REF_CHANGED_EVENT, AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT]) {
        nodes {
          ... on BaseRefChangedEvent { from: previousRefName }
          ... on AutomaticBaseChangeSucceededEvent { from: oldBase }
        }
      }
    }
  }
}`;

export async function readFormerBase(gateway: Gateway, number: number): Promise<string | undefined> {
  const node = v.object({ timelineItems: v.object({ nodes: v.nullable(v.array(v.object({ from: v.string() }))) }) });
  const changes = (await readPullNode(gateway, node, CHANGES, number)).timelineItems.nodes;
  if (!changes) throw incomplete(gateway.address);
  return changes[0]?.from;
}

/** Newest first, so one page holds any that is at the branch's tip. */
export async function listPullsFrom(gateway: Gateway, branch: string, heads: string[]): Promise<PullJson[]> {
  const parameters = { state: "all", head: `${gateway.address.owner}:${branch}` };
  return (await gateway.read(v.array(pullJson), `GET ${PULLS}`, parameters)).filter(({ head }) =>
    heads.includes(head.sha),
  );
}
