// GitHub tells only those who may push who else may. A reader has to go by what others have done.
// Being a member or a collaborator shows nothing, since either may only read.

import * as v from "valibot";
import { unless } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";

const actorNode = v.nullable(v.object({ login: v.string() }));
const reviewNode = v.object({ author: actorNode, authorCanPushToRepository: v.boolean() });
const pullNode = v.object({ mergedBy: actorNode, reviews: v.nullable(v.object({ nodes: v.array(reviewNode) })) });
const latestPulls = v.object({ repository: v.object({ pullRequests: v.object({ nodes: v.array(pullNode) }) }) });

const QUERY = `query ($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) {
    pullRequests(first: 50, orderBy: { field: UPDATED_AT, direction: DESC }) {
      nodes { mergedBy { login } reviews(first: 20) { nodes { author { login } authorCanPushToRepository } } }
    }
  }
}`;

export function writersAmong(reviews: v.InferOutput<typeof reviewNode>[]): string[] {
  return reviews.flatMap(({ author, authorCanPushToRepository }) => (authorCanPushToRepository && author?.login) || []);
}

/** Whether they have lately merged a pull request, or reviewed one as a writer, and have not left since. */
export async function actsAsWriter(gateway: Gateway, login: string): Promise<boolean> {
  // Every writer can be assigned, and no stranger can.
  if (!(await unless([403, 404], gateway.request("GET /repos/{owner}/{repo}/assignees/{login}", { login }))))
    return false;
  const { owner, name } = gateway.address;
  const { repository } = await gateway.graphql(latestPulls, QUERY, { owner, name });
  return repository.pullRequests.nodes
    .flatMap(({ mergedBy, reviews }) => [mergedBy?.login, ...writersAmong(reviews?.nodes ?? [])])
    .some((writer) => writer?.toLowerCase() === login.toLowerCase());
}
