import { demandsOf } from "../rules.ts";
import { branchNode, commitNode } from "./commits.ts";
import { connection } from "./connection.ts";
import { actorNode, discussionFields } from "./discussion.ts";
import { found, TypedError } from "./errors.ts";
import { progressFields } from "./progress.ts";

/**
 * A repository with `saml` set hides its pull requests, as an organization does from a token it has not authorized.
 * With the value `silent` they are left out, and only a header tells.
 */
function listedNode(pull) {
  if (!pull.repo.saml) return pullNode(pull);
  const error = new TypedError("FORBIDDEN", "Resource protected by organization SAML enforcement.");
  return Object.assign(error, { extensions: { saml_failure: true } });
}

export function pullConnection(pulls, { states, baseRefName, headRefName, orderBy, ...page }) {
  const time = orderBy?.field === "UPDATED_AT" ? "updatedAt" : "createdAt";
  const listed = pulls
    .filter((pull) => states?.includes(pull.state.toUpperCase()) ?? true)
    .filter(({ base, branch }) => (baseRefName ?? base) === base && (headRefName ?? branch) === branch)
    .sort((a, b) => Date.parse(a[time]) - Date.parse(b[time]) || a.id - b.id);
  return connection(orderBy?.direction === "DESC" ? listed.reverse() : listed, page, listedNode);
}

export function repositoryNode(repo) {
  return {
    __typename: "Repository",
    id: `R_${repo.id}`,
    name: repo.name,
    nameWithOwner: repo.fullName,
    owner: { __typename: "User", id: `U_${repo.owner}`, name: null, login: repo.owner },
    viewerPermission: (_, { user }) => repo.roleOf(user).toUpperCase(),
    defaultBranchRef: { name: repo.defaultBranch },
    mergeCommitAllowed: repo.methods.includes("merge"),
    squashMergeAllowed: repo.methods.includes("squash"),
    rebaseMergeAllowed: repo.methods.includes("rebase"),
    mergeQueue: ({ branch }) => (demandsOf(repo, branch ?? repo.defaultBranch).queue ? { id: `MQ_${repo.id}` } : null),
    ref: ({ qualifiedName }) => branchNode(repo, qualifiedName.replace(/^refs\/heads\//, "")),
    object: async ({ oid }) => ((await repo.commitOf(oid)) ? commitNode(repo, oid) : null),
    pullRequests: (args) => pullConnection(repo.pulls, args),
    pullRequest({ number }) {
      const pull = repo.pulls.find((known) => known.number === number);
      return pullNode(found(pull, `a PullRequest with the number of ${number}`));
    },
  };
}

export function pullNode(pull) {
  return {
    __typename: "PullRequest",
    id: `PR_${pull.id}`,
    number: pull.number,
    url: pull.url,
    title: pull.title,
    body: pull.body,
    state: pull.state.toUpperCase(),
    merged: pull.state === "merged",
    mergedBy: actorNode(pull.mergedBy),
    isDraft: pull.draft,
    author: actorNode(pull.user),
    createdAt: pull.createdAt,
    updatedAt: pull.updatedAt,
    baseRefName: pull.base,
    headRefName: pull.branch,
    headRefOid: pull.sha,
    repository: repositoryNode(pull.repo),
    headRepository: pull.headRepo && repositoryNode(pull.headRepo),
    labels: (page) =>
      connection(pull.labels, page, (name) => ({ id: `LA_${name}`, name, description: null, color: "cccccc" })),
    headRepositoryOwner: pull.headRepo && repositoryNode(pull.headRepo).owner,
    isCrossRepository: pull.headRepo !== pull.repo,
    ...discussionFields(pull),
    ...progressFields(pull),
  };
}
