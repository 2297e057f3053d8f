// The fields of Query and Mutation. A node is a plain object, and a field with arguments is a method of it.

import { rollupNode } from "./commits.ts";
import { actorNode, threadNode } from "./discussion.ts";
import { found, TypedError } from "./errors.ts";
import { mutations } from "./mutations.ts";
import { pullConnection, pullNode, repositoryNode } from "./pulls.ts";

/** By the prefix of a node's id: the items of that kind in a repository, and how to show one. */
const KINDS = {
  R: [(repo) => [repo], repositoryNode],
  PR: [(repo) => repo.pulls, pullNode],
  SCR: [(repo) => [repo], rollupNode],
  PRRT: [(repo) => repo.pulls.flatMap((pull) => pull.threads), threadNode],
};

export const root = {
  ...mutations,

  viewer(_, { state, user }) {
    const seesPrivate = user.scopes?.split(", ").includes("repo") ?? true;
    const isListed = (repo) => repo.allows(user, "read") && repo.saml !== "silent" && (seesPrivate || !repo.private);
    const own = () => state.pulls.filter((pull) => pull.user === user && isListed(pull.repo));
    return { ...actorNode(user), pullRequests: (args) => pullConnection(own(), args) };
  },

  repository({ owner, name }, { state, user }) {
    const repo = state.repository(`${owner}/${name}`);
    return repositoryNode(found(repo?.allows(user, "read") && repo, `a Repository with the name '${owner}/${name}'`));
  },

  node({ id }, { state, user }) {
    const [prefix, number, sha] = id.split("_");
    const [itemsOf = () => [], toNode] = KINDS[prefix] ?? [];
    const items = state.repositories.filter((repo) => repo.allows(user, "read")).flatMap(itemsOf);
    const item = items.find((known) => known.id === Number(number));
    found(item, `a node with the global id of '${id}'`);
    return toNode(item, sha);
  },

  nodes({ ids }, context) {
    if (ids.length > 100) throw new TypedError("ARGUMENT_LIMIT", "You may not provide more than 100 node ids.");
    return ids.map(async (id) => root.node({ id }, context));
  },

  rateLimit(_, { user: { graphqlQuota: quota }, points }) {
    const { limit, used, reset } = quota;
    return { cost: points, limit, used, remaining: Math.max(0, limit - used), resetAt: new Date(reset * 1000) };
  },
};
