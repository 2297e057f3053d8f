import { schema as published } from "@octokit/graphql-schema";
import {
  buildClientSchema,
  defaultFieldResolver,
  execute,
  GraphQLError,
  GraphQLInt,
  getOperationAST,
  getVariableValues,
  parse,
  validate,
} from "graphql";
import { spend } from "../quota.ts";
import { pointsOf } from "./cost.ts";
import { errorJson, TypedError } from "./errors.ts";
import { root } from "./root.ts";

// GitHub types its ids as Int, though they no longer fit in 32 bits.
GraphQLInt.serialize = Number;

const schema = buildClientSchema(published.json, { assumeValid: true });

/** A field that the stand-in lacks must not pass for a null. */
function fieldResolver(source, args, context, info) {
  if (info.fieldName in source) return defaultFieldResolver(source, args, context, info);
  throw new Error(`The stand-in has no ${info.parentType.name}.${info.fieldName}.`);
}

function rejected(errors) {
  return { errors: errors.map((error) => ({ ...errorJson(error), extensions: { code: "invalidQuery" } })) };
}

const queries = new Map();

/** drover has few queries, and checking one against the schema takes longer than answering it. */
function checked(query) {
  if (!queries.has(query)) {
    const document = parse(query);
    queries.set(query, { document, mistakes: validate(schema, document) });
  }
  return queries.get(query);
}

async function run(state, user, call) {
  const { query = "", variables, operationName } = call.body ?? {};
  const { document, mistakes } = checked(query);
  if (mistakes.length > 0) return rejected(mistakes);
  const previewed = !call.url.pathname.startsWith("/api/") || call.headers.accept?.includes("merge-info-preview");
  if (!previewed && query.includes("mergeStateStatus")) {
    throw new GraphQLError("Field 'mergeStateStatus' doesn't exist on type 'PullRequest'");
  }
  const operation = getOperationAST(document, operationName);
  if (!operation) throw new GraphQLError("An operation name is required");
  const { coerced, errors: wrong } = getVariableValues(schema, operation.variableDefinitions, variables ?? {});
  if (wrong) return rejected(wrong);

  const points = pointsOf(schema, document, operation, coerced);
  if (!spend(user.graphqlQuota, points)) {
    throw new TypedError("RATE_LIMITED", `API rate limit exceeded for user ID ${user.id}.`);
  }
  call.points = points;
  const { data, errors } = await execute({
    schema,
    document,
    operationName,
    fieldResolver,
    rootValue: root,
    variableValues: variables,
    contextValue: { state, user, points },
  });
  return { data, errors: errors?.map(errorJson) };
}

/** Executes GitHub's published schema. Failures are answered with HTTP 200, as GitHub does. */
export async function serveGraphql(state, user, call) {
  const body = await run(state, user, call).catch((error) => {
    if (error instanceof GraphQLError) return rejected([error]);
    if (error instanceof TypedError) return { errors: [errorJson(error)] };
    throw error;
  });
  return Response.json(body);
}
