const cursorAt = (index) => btoa(`cursor:${index}`);
const indexAt = (cursor) => Number(atob(cursor).split(":")[1]);

/** The page of `items` that a field's arguments ask for. */
export function connection(items, { first, last, after, before }, toNode) {
  let start = after ? indexAt(after) + 1 : 0;
  let end = before ? indexAt(before) : items.length;
  if (first) end = Math.min(end, start + first);
  if (last) start = Math.max(start, end - last);
  const edges = items.slice(start, end).map((item, index) => ({ node: toNode(item), cursor: cursorAt(start + index) }));
  return {
    edges,
    nodes: edges.map(({ node }) => node),
    totalCount: items.length,
    pageInfo: {
      hasPreviousPage: start > 0,
      hasNextPage: end < items.length,
      startCursor: edges[0]?.cursor,
      endCursor: edges.at(-1)?.cursor,
    },
  };
}
