import type { Gateway } from "../http/gateway.ts";
import { incomplete } from "../http/graphql.ts";

export interface Connection<Node> {
  nodes: Node[] | null;
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

/** A list in GitHub's schema: the field `name` of the type `on`, and what to select of each node. */
export interface ListField {
  on: string;
  name: string;
  select: string;
}

/** The selection of one page: the first, or the one after the cursor in the variable `after`. */
export function pageOf({ name, select }: ListField, after = "null"): string {
  return `${name}(first: 100, after: ${after}) { pageInfo { hasNextPage endCursor } nodes { ${select} } }`;
}

/** Reads on from the first page of a list that belongs to the node `id`. */
export async function allNodes<Node>(
  gateway: Gateway,
  id: string,
  field: ListField,
  first: Connection<Node> | null,
): Promise<Node[]> {
  const query = `query ($id: ID!, $after: String!) {
    node(id: $id) { ... on ${field.on} { page: ${pageOf(field, "$after")} } }
  }`;
  const all: Node[] = [];
  for (let page = first; page?.nodes; ) {
    all.push(...page.nodes);
    if (!page.pageInfo.hasNextPage) return all;
    const variables = { id, after: page.pageInfo.endCursor };
    const { node } = await gateway.graphql<{ node: { page: Connection<Node> | null } | null }>(query, variables);
    page = node?.page ?? null;
  }
  throw incomplete(gateway.address);
}
