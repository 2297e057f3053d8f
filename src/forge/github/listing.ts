// Each list that is read per pull request costs a point for a page of 100, and a count nothing. So the only list
// is the checks, and threads are read afterwards, for the pull requests that have some.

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
  id: v.string(),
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
  reviewThreads: v.object({ totalCount: v.number() }),
  timelineItems: v.object({ totalCount: v.number() }),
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
        id number title url isDraft updatedAt headRefOid mergeable totalCommentsCount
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
        reviewThreads { totalCount }
        timelineItems(itemTypes: [
          ISSUE_COMMENT, PULL_REQUEST_REVIEW, REVIEW_DISMISSED_EVENT, LABELED_EVENT, UNLABELED_EVENT,
          REMOVED_FROM_MERGE_QUEUE_EVENT
        ]) { totalCount updatedAt }
      }
    }
  }
}`;

const THREADS = `query ($ids: [ID!]!) {
  nodes(ids: $ids) { ... on PullRequest { reviewThreads(last: 100) { nodes { isResolved } } } }
}`;

const threadsData = v.object({ nodes: v.array(v.unknown()) });
const threadsNode = v.object({ reviewThreads: v.object({ nodes: v.array(v.object({ isResolved: v.boolean() })) }) });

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
  // Only the update time shows an edit to a comment. The counts show what follows within its second.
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

/** Resolving a thread changes no time and no count. One whose threads do not come is left out. */
async function withThreads(gateway: Gateway, pulls: [id: string, ListedPull][]): Promise<Map<string, ListedPull>> {
  const { data } = await gateway.partialGraphql(threadsData, THREADS, { ids: pulls.map(([id]) => id) });
  const read = new Map<string, ListedPull>();
  for (const [index, [id, pull]] of pulls.entries()) {
    const node = data?.nodes[index];
    if (v.is(threadsNode, node)) read.set(id, { ...pull, fingerprint: fingerprintOf([], pull.fingerprint, node) });
  }
  return read;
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

  // By id, because an update during the listing shifts the pages.
  const pulls = new Map<string, ListedPull>();
  let complete = true;
  const hidden = new Set<string>();
  const threaded = new Set<string>();
  const older: string[] = [];
  const listing = async (): Promise<PullListing> => {
    const unread = [...pulls].filter(([id]) => threaded.has(id));
    while (unread.length > 0) {
      const some = unread.splice(0, sizes[0]);
      const read = await withThreads(gateway, some);
      complete &&= read.size === some.length;
      for (const [id] of some) if (!read.has(id)) pulls.delete(id);
      for (const [id, pull] of read) pulls.set(id, pull);
    }
    return {
      pulls: [...pulls.values()],
      complete,
      older: older.length > 0 ? older : undefined,
      hidden: hidden.size > 0 ? [...hidden] : undefined,
      pageSize: sizes[0] === largest ? undefined : sizes[0],
    };
  };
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
      if (isWhole && Date.parse(node.updatedAt) < since) older.push(node.url);
      if (older.length > 0) continue;
      const summary = isWhole && !spoiled.has(index) && toSummary(node, account);
      if (summary) pulls.set(node.id, summary);
      else complete = false;
      if (summary && node.reviewThreads.totalCount > 0) threaded.add(node.id);
    }
    if (older.length > 0 || !page.pageInfo.hasNextPage) return listing();
    after = page.pageInfo.endCursor;
  }
}
