// GitHub prices a query before it runs it, as if every page were full.
import {
  GraphQLIncludeDirective,
  GraphQLSkipDirective,
  getArgumentValues,
  getDirectiveValues,
  getNamedType,
  Kind,
} from "graphql";
import { TypedError } from "./errors.ts";

const MOST_NODES = 500_000;

function isLeftOut(selection, variables) {
  const condition = (directive) => getDirectiveValues(directive, selection, variables)?.if;
  return condition(GraphQLSkipDirective) === true || condition(GraphQLIncludeDirective) === false;
}

/** The fields that a selection set asks for, through its fragments, each with its definition. */
function fieldsOf(query, type, { selections }) {
  return selections.flatMap((selection) => {
    if (isLeftOut(selection, query.variables)) return [];
    if (selection.kind === Kind.FIELD) return { node: selection, field: type.getFields?.()[selection.name.value] };
    const { typeCondition, selectionSet } = query.fragments.get(selection.name?.value) ?? selection;
    return fieldsOf(query, typeCondition ? query.schema.getType(typeCondition.name.value) : type, selectionSet);
  });
}

function pageSize(name, { first, last }) {
  const size = first ?? last;
  if (size == null || (first != null && last != null)) {
    const message = `You must provide a \`first\` or \`last\` value to properly paginate the \`${name}\` connection.`;
    throw new TypedError("MISSING_PAGINATION_BOUNDARIES", message);
  }
  if (size >= 1 && size <= 100) return size;
  const message = `Requesting ${size} records on the \`${name}\` connection exceeds the limit of 100 records.`;
  throw new TypedError("EXCESSIVE_PAGINATION", message);
}

function count(query, fields, parents, total) {
  for (const { node, field } of fields) {
    if (!field || !node.selectionSet) continue;
    const type = getNamedType(field.type);
    const inner = fieldsOf(query, type, node.selectionSet);
    // A connection that is only asked for its count needs no page size.
    const paged = type.name.endsWith("Connection") && inner.some(({ field }) => /^(nodes|edges)$/.test(field?.name));
    const size = paged ? pageSize(field.name, getArgumentValues(field, node, query.variables)) : 1;
    if (paged) {
      total.requests += parents;
      total.nodes += parents * size;
    }
    const ids = field.name === "nodes" ? getArgumentValues(field, node, query.variables).ids : undefined;
    count(query, inner, parents * (ids?.length ?? size), total);
  }
  return total;
}

/** The points that an operation costs. Throws if it is past one of GitHub's limits. */
export function pointsOf(schema, document, operation, variables) {
  const definitions = document.definitions.filter(({ kind }) => kind === Kind.FRAGMENT_DEFINITION);
  const query = { schema, variables, fragments: new Map(definitions.map((node) => [node.name.value, node])) };
  const fields = fieldsOf(query, schema.getRootType(operation.operation), operation.selectionSet);
  const { requests, nodes } = count(query, fields, 1, { requests: 0, nodes: 0 });
  if (nodes <= MOST_NODES) return Math.max(1, Math.round(requests / 100));
  const message = `This query requests up to ${nodes} possible nodes which exceeds the maximum limit of ${MOST_NODES}.`;
  throw new TypedError("MAX_NODE_LIMIT_EXCEEDED", message);
}
