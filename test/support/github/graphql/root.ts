// The fields of Query and Mutation. A node is a plain object, and a field with arguments is a method of it.
import { actorNode, threadNode } from "./discussion.ts";
import { found } from "./errors.ts";
import { pullNode, repositoryNode } from "./pulls.ts";

/** By the prefix of a node's id: the items of that kind in a repository, and how to show one. */
const KINDS = {
  R: [(repo) => [repo], repositoryNode],
  PR: [(repo) => repo.pulls, pullNode],
  PRRT: [(repo) => repo.pulls.flatMap((pull) => pull.threads), threadNode],
};

export const root = {
  viewer: (_, { user }) => actorNode(user),

  repository({ owner, name }, { state, user }) {
    const repo = state.repository(`${owner}/${name}`);
    return repositoryNode(found(repo?.allows(user, "read") && repo, `a Repository with the name '${owner}/${name}'`));
  },

  node({ id }, { state, user }) {
    const [prefix, number] = id.split("_");
    const [itemsOf = () => [], toNode] = KINDS[prefix] ?? [];
    const items = state.repositories.filter((repo) => repo.allows(user, "read")).flatMap(itemsOf);
    const item = items.find((known) => known.id === Number(number));
    found(item, `a node with the global id of '${id}'`);
    return toNode(item);
  },

  rateLimit(_, { user: { graphqlQuota: quota }, points }) {
    const { limit, used, reset } = quota;
    return { cost: points, limit, used, remaining: Math.max(0, limit - used), resetAt: new Date(reset * 1000) };
  },
};
