// The fields of a pull request that tell how far it is from merging.
import { visibleTo } from "../pull.ts";
import { entryOf } from "../queue.ts";
import { demandsOf, obstacleTo, reviewDecision } from "../rules.ts";
import { branchNode, commitNode, rollupNode } from "./commits.ts";
import { connection } from "./connection.ts";
import { commentNode, reviewNode } from "./discussion.ts";

const itemTypeOf = ({ __typename }) => __typename.replace(/\B[A-Z]/g, "_$&").toUpperCase();

function timeline(pull, { itemTypes, ...page }, user) {
  const items = [
    ...pull.comments.map((comment) => [comment.id, commentNode(comment)]),
    ...pull.reviews.filter((review) => visibleTo(user, review)).map((review) => [review.id, reviewNode(review)]),
    ...pull.events.map((event) => [event.id, { ...event, id: `E_${event.id}` }]),
  ];
  const nodes = items.sort(([a], [b]) => a - b).map(([, node]) => node);
  const listed = nodes.filter((node) => itemTypes?.includes(itemTypeOf(node)) ?? true);
  const times = listed.map(({ updatedAt, createdAt }) => updatedAt ?? createdAt);
  return { ...connection(listed, page, (node) => node), updatedAt: times.sort().at(-1) ?? pull.createdAt };
}

async function mergeable(pull) {
  if (pull.state !== "open") return "UNKNOWN";
  if (pull.unknownFor > 0) {
    pull.unknownFor--;
    return "UNKNOWN";
  }
  return (await pull.conflicts()) ? "CONFLICTING" : "MERGEABLE";
}

async function commits({ repo, base, sha }, page) {
  // The usual question needs no git process.
  const listed = page.last === 1 ? sha : await repo.git("rev-list", "--reverse", `refs/heads/${base}..${sha}`);
  return connection(listed?.split("\n").filter(Boolean) ?? [], page, (oid) => ({ commit: commitNode(repo, oid) }));
}

export function progressFields(pull) {
  const { repo } = pull;
  const entry = entryOf(pull);
  return {
    baseRef: () => branchNode(repo, pull.base),
    headRef: () => pull.headRepo && branchNode(pull.headRepo, pull.branch),
    baseRefOid: pull.baseSha,
    commits: (page) => commits(pull, page),
    statusCheckRollup: () => rollupNode(repo, pull.sha),
    mergeable: () => mergeable(pull),
    mergeStateStatus: async () => (await obstacleTo(pull))?.[0] ?? "CLEAN",
    viewerCanMergeAsAdmin: (_, { user }) => repo.protections.has(pull.base) && repo.allows(user, "admin"),
    reviewDecision: () => reviewDecision(pull),
    mergeCommit: pull.mergedAs ? commitNode(repo, pull.mergedAs) : null,
    isMergeQueueEnabled: () => Boolean(demandsOf(repo, pull.base).queue),
    isInMergeQueue: Boolean(entry),
    mergeQueueEntry: entry && {
      state: entry.sha ? "AWAITING_CHECKS" : "QUEUED",
      position: repo.queue.indexOf(entry) + 1,
      headCommit: entry.sha ? commitNode(repo, entry.sha) : null,
    },
    totalCommentsCount: pull.comments.length + pull.threads.flatMap((thread) => thread.comments).length,
    timelineItems: (args, { user }) => timeline(pull, args, user),
  };
}
