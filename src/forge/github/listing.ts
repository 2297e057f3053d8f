// Each list that is read per pull request costs a point for a page of 100, so there are only three.

import * as v from "valibot";
import type { RepoAddress } from "../forge.ts";
import { answered, reasonIn, SAML_ADVICE, scopeAdvice, scopesIn, tokenAdvice } from "../http/failures.ts";
import { Gateway } from "../http/gateway.ts";
import { hasHole, incomplete, type PartialAnswer } from "../http/graphql.ts";
import { fingerprintOf, holdsConfig, type ListedPull, overall, type PullListing, type Recalled } from "../listing.ts";
import type { Login } from "../login.ts";
import { connectionOf } from "./connection.ts";
import { CONTEXT, contextNode, newestChecks, rollupStateOf } from "./rollup.ts";

const rollupNode = v.object({
  state: v.string(),
  contexts: v.object({ totalCount: v.number(), nodes: v.nullable(v.array(contextNode)) }),
});

const pullNode = v.object({
  number: v.number(),
  title: v.string(),
  url: v.string(),
  isDraft: v.boolean(),
  updatedAt: v.string(),
  headRefOid: v.string(),
  mergeable: v.string(),
  repository: v.object({ name: v.string(), owner: v.object({ login: v.string() }) }),
  baseRef: v.nullable(
    v.object({
      target: v.nullable(
        v.object({
          oid: v.string(),
          tree: v.optional(v.object({ entries: v.nullable(v.array(v.object({ name: v.string() }))) })),
        }),
      ),
    }),
  ),
  statusCheckRollup: v.nullable(rollupNode),
  mergeQueueEntry: v.nullable(v.object({})),
  totalCommentsCount: v.nullable(v.number()),
  reviewThreads: v.object({}),
  timelineItems: v.object({}),
});
type PullNode = v.InferOutput<typeof pullNode>;

/** Each node is judged by itself, so that one spoiled pull request does not hide the others. */
const pageData = v.object({ viewer: v.nullable(v.object({ pullRequests: connectionOf(v.unknown()) })) });
type PageData = v.InferOutput<typeof pageData>;

const QUERY = `query ($size: Int!, $after: String) {
  viewer {
    pullRequests(first: $size, after: $after, states: OPEN, orderBy: { field: UPDATED_AT, direction: DESC }) {
      pageInfo { hasNextPage endCursor }
      nodes {
        number title url isDraft updatedAt headRefOid mergeable totalCommentsCount
        repository { name owner { login } }
        baseRef { target { oid ... on Commit { tree { entries { name } } } } }
        mergeQueueEntry { state headCommit { oid } }
        statusCheckRollup {
          state
          contexts(first: 100) {
            totalCount checkRunCountsByState { state count } statusContextCountsByState { state count }
            nodes { ${CONTEXT} }
          }
        }
        reviewThreads(last: 100) { totalCount nodes { isResolved } }
        timelineItems(last: 10, itemTypes: [
          ISSUE_COMMENT, PULL_REQUEST_REVIEW, LABELED_EVENT, UNLABELED_EVENT, REMOVED_FROM_MERGE_QUEUE_EVENT
        ]) {
          nodes { ... on Node { id } ... on Comment { updatedAt } ... on PullRequestReview { state } }
        }
      }
    }
  }
}`;

/** Each is tried when the one before proves too heavy. */
const PAGE_SIZES: readonly number[] = [100, 20, 4];
const TOO_HEAVY = /time ?out|timed out|resource limits/i;

function toSummary(node: PullNode, account: RepoAddress): ListedPull | undefined {
  const { number, title, url, isDraft: draft, headRefOid: headSha, statusCheckRollup: rollup } = node;
  const base = node.baseRef?.target;
  const { nodes, ...counts } = rollup?.contexts ?? { nodes: [], totalCount: 0 };
  if (!base?.tree?.entries || !nodes || hasHole(node)) return undefined;
  const checks = newestChecks(nodes);
  // Past the first 100 checks, only GitHub's own verdict and its counts are known.
  const verdict =
    rollup && counts.totalCount > nodes.length ? overall([{ state: rollupStateOf(rollup.state) }]) : undefined;
  // Only the update time shows an edit to an inline or an older comment.
  const said = [node.updatedAt, node.totalCommentsCount, node.reviewThreads, node.timelineItems];
  return {
    address: { ...account, owner: node.repository.owner.login, name: node.repository.name },
    ...{ number, title, url, draft, headSha, baseSha: base.oid, updatedAt: Date.parse(node.updatedAt) },
    checks: verdict ?? overall(checks),
    conflicting: node.mergeable === "UNKNOWN" ? null : node.mergeable === "CONFLICTING",
    hasConfig: holdsConfig(base.tree.entries),
    fingerprint: fingerprintOf(checks, counts, headSha, base.oid, draft, node.mergeQueueEntry, said),
  };
}

/** GitHub gives up on a query after 10 seconds, and the gateway a little sooner. */
function tookTooLong(error: unknown): boolean {
  const silent = error instanceof Error && error.message.includes("no answer in");
  return silent || answered(error, 502) || answered(error, 504) || answered(error, 200, TOO_HEAVY);
}

/** Some pull requests come as a null with an error. Of those that are simply left out, only a header tells. */
function whyHidden({ errors = [], headers }: PartialAnswer<PageData>, { host }: RepoAddress, login: Login): string[] {
  const denials = errors.filter(({ type }) => type === "FORBIDDEN" || type === "INSUFFICIENT_SCOPES");
  const causes = denials.map((error) => {
    const reason = reasonIn(error, login.token);
    return `${host} hides some of your pull requests (${reason}). ${tokenAdvice(reason) ?? ""}`.trim();
  });
  if (String(headers["x-github-sso"]).startsWith("partial-results"))
    causes.push(`${host} leaves out the organizations that enforce SAML. ${SAML_ADVICE}`);
  if (scopesIn(headers)?.includes("repo") === false)
    causes.push(`${host} hides private repositories from a token with no repo scope. ${scopeAdvice(host, "repo")}`);
  return causes;
}

export async function listPulls(
  account: RepoAddress,
  login: Login,
  since: number,
  { pageSize: firstSize = Number.POSITIVE_INFINITY }: Recalled,
): Promise<PullListing> {
  const gateway = new Gateway(account, login);
  const sizes = PAGE_SIZES.filter((size) => size <= firstSize);
  const [largest] = sizes;
  const read = async (after: string | null): Promise<PartialAnswer<PageData>> => {
    for (; ; sizes.shift()) {
      const smallest = sizes.length === 1;
      try {
        const body = await gateway.partialGraphql(pageData, QUERY, { size: sizes[0], after });
        // A query that GitHub cuts short can still come with data, and the same size would be cut short every time.
        if (smallest || !body.errors?.some(({ message = "" }) => TOO_HEAVY.test(message))) return body;
      } catch (error) {
        if (smallest || !tookTooLong(error)) throw error;
      }
    }
  };

  // By address, because an update during the listing shifts the pages.
  const pulls = new Map<string, ListedPull>();
  let complete = true;
  const hidden = new Set<string>();
  const listing = (): PullListing => ({
    pulls: [...pulls.values()],
    complete,
    hidden: hidden.size > 0 ? [...hidden] : undefined,
    pageSize: sizes[0] === largest ? undefined : sizes[0],
  });
  for (let after: string | null = null; ; ) {
    const answer: PartialAnswer<PageData> = await read(after);
    const { data, errors = [] } = answer;
    for (const cause of whyHidden(answer, account, login)) hidden.add(cause);
    const page = data?.viewer?.pullRequests;
    if (!page?.nodes) throw incomplete(account);
    const spoiled = new Set(errors.map(({ path }) => path?.[3]));
    complete &&= errors.length === 0;
    for (const [index, node] of page.nodes.entries()) {
      const isWhole = v.is(pullNode, node);
      if (isWhole && Date.parse(node.updatedAt) < since) return listing();
      const summary = isWhole && !spoiled.has(index) && toSummary(node, account);
      if (summary) pulls.set(summary.url, summary);
      else complete = false;
    }
    if (!page.pageInfo.hasNextPage) return listing();
    after = page.pageInfo.endCursor;
  }
}
