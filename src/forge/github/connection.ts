import * as v from "valibot";
import type { Gateway } from "../http/gateway.ts";
import { incomplete } from "../http/graphql.ts";

export interface Connection<Node> {
  nodes: Node[] | null;
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export function connectionOf<Node>(node: v.GenericSchema<unknown, Node>): v.GenericSchema<unknown, Connection<Node>> {
  const pageInfo = v.object({ hasNextPage: v.boolean(), endCursor: v.nullable(v.string()) });
  return v.object({ nodes: v.nullable(v.array(node)), pageInfo });
}

/** Asks about one pull request. `query` takes `$owner`, `$name` and `$number`. */
export async function readPullNode<Node>(
  gateway: Gateway,
  node: v.GenericSchema<unknown, Node>,
  query: string,
  number: number,
): Promise<Node> {
  const { owner, name } = gateway.address;
  const data = v.object({ repository: v.nullable(v.object({ pullRequest: v.nullable(node) })) });
  const pull = (await gateway.graphql(data, query, { owner, name, number })).repository?.pullRequest;
  if (!pull) throw incomplete(gateway.address);
  return pull;
}

/** A list in GitHub's schema: the field `name` of the type `on`, and what to select of each node. */
export interface ListField<Node = unknown> {
  on: string;
  name: string;
  select: string;
  node: v.GenericSchema<unknown, Node>;
}

/** The selection of one page: the first, or the one after the cursor in the variable `after`. */
export function pageOf({ name, select }: ListField, after = "null"): string {
  return `${name}(first: 100, after: ${after}) { pageInfo { hasNextPage endCursor } nodes { ${select} } }`;
}

/** Reads on from the first page of a list that belongs to the node `id`. */
export async function allNodes<Node>(
  gateway: Gateway,
  id: string,
  field: ListField<Node>,
  first: Connection<Node> | null,
): Promise<Node[]> {
  const query = `query ($id: ID!, $after: String!) {
    node(id: $id) { ... on ${field.on} { page: ${pageOf(field, "$after")} } }
  }`;
  const data = v.object({ node: v.nullable(v.object({ page: v.nullable(connectionOf(field.node)) })) });
  const all: Node[] = [];
  for (let page = first; page?.nodes; ) {
    all.push(...page.nodes);
    if (!page.pageInfo.hasNextPage) return all;
    const variables = { id, after: page.pageInfo.endCursor };
    const { node } = await gateway.graphql(data, query, variables);
    page = node?.page ?? null;
  }
  throw incomplete(gateway.address);
}
