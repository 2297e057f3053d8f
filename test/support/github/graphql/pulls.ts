import { connection } from "./connection.ts";
import { actorNode, discussionFields } from "./discussion.ts";
import { found } from "./errors.ts";

export function repositoryNode(repo) {
  return {
    __typename: "Repository",
    id: `R_${repo.id}`,
    name: repo.name,
    nameWithOwner: repo.fullName,
    owner: { __typename: "User", login: repo.owner },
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
    isDraft: pull.draft,
    author: actorNode(pull.user),
    createdAt: pull.createdAt,
    updatedAt: pull.updatedAt,
    baseRefName: pull.base,
    headRefName: pull.branch,
    headRefOid: pull.sha,
    repository: repositoryNode(pull.repo),
    headRepository: pull.headRepo && repositoryNode(pull.headRepo),
    labels: (page) => connection(pull.labels, page, (name) => ({ name })),
    ...discussionFields(pull),
  };
}
