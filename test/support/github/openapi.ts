// Judges a REST exchange by GitHub's OpenAPI description.
import Ajv from "ajv/dist/2019";

const description = await Bun.file(
  Bun.resolveSync("@octokit/openapi/generated/api.github.com.json", `${import.meta.dir}/../../heavy`),
).json();

const resolved = (node) =>
  node?.$ref
    ? node.$ref
        .split("/")
        .slice(1)
        .reduce((parent, key) => parent[key], description)
    : node;
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

/** As JSON Schema. The stand-in answers with only some fields, so in a `partial` one none is required. */
function converted(node, partial) {
  const { nullable, required, properties, items, allOf, anyOf, oneOf, discriminator: _, ...rest } = resolved(node);
  const each = (schemas) => schemas?.map((schema) => converted(schema, partial));
  const schema = {
    ...rest,
    required: partial ? undefined : required,
    properties: properties && mapValues(properties, (property) => closed(property, partial)),
    items: items && closed(items, partial),
    allOf: each(allOf),
    // Many of GitHub's alternatives overlap.
    anyOf: each(oneOf ?? anyOf),
  };
  return nullable ? { anyOf: [{ type: "null" }, schema] } : schema;
}

/** The description allows any other field, which would let a misspelt one pass. */
function closed(node, partial) {
  const { type, properties, allOf, anyOf, oneOf } = resolved(node);
  const isFreeForm = type === "object" && !(properties ?? allOf ?? anyOf ?? oneOf);
  return { ...converted(node, partial), unevaluatedProperties: isFreeForm };
}

const options = { strict: false, validateFormats: false, validateSchema: false, code: { optimize: false } };
const [exact, coercing] = [new Ajv(options), new Ajv({ ...options, coerceTypes: true })];
const validators = new Map();

function faultsOf(ajv, what, schemaOf, value) {
  if (!validators.has(what)) validators.set(what, ajv.compile(schemaOf()));
  const validate = validators.get(what);
  if (validate(value)) return [];
  const said = validate.errors.map(
    ({ instancePath, message, params }) => `${instancePath} ${message} ${Object.values(params)}`,
  );
  return [`${what}: ${[...new Set(said)].join("; ")}`];
}

const ROUTES = Object.entries(description.paths)
  .sort(([a], [b]) => a.split("{").length - b.split("{").length)
  .map(([template, operations]) => ({ pattern: new RegExp(`^${template.replace(/\{.*?\}/g, "[^/]+")}$`), operations }));

/** A renamed repository redirects to its id, which the description leaves out. */
export function operationOf({ method, path }) {
  const [named, verb] = [path.replace(/^\/repositories\/\d+/, "/repos/owner/name"), method.toLowerCase()];
  return ROUTES.find(({ pattern, operations }) => operations[verb] && pattern.test(named))?.operations[verb];
}

function querySchema({ parameters = [] }) {
  const query = parameters.map(resolved).filter((parameter) => parameter.in === "query");
  return {
    properties: Object.fromEntries(query.map(({ name, schema }) => [name, closed(schema)])),
    required: query.filter(({ required }) => required).map(({ name }) => name),
    additionalProperties: false,
  };
}

const jsonOf = (message) => resolved(message)?.content?.["application/json"]?.schema;

/** What is wrong with the request or, if it succeeded, with the answer. The description lists few of the refusals. */
export function departures(exchange) {
  const { method, path, query, body, status, answer } = exchange;
  const operation = operationOf(exchange);
  if (!operation) return [`${method} ${path} is no operation`];
  const { operationId: id, requestBody, responses } = operation;
  const found = faultsOf(coercing, `${id}, query`, () => querySchema(operation), { ...query });
  if (requestBody) found.push(...faultsOf(exact, `${id}, body`, () => closed(jsonOf(requestBody)), body ?? {}));
  else if (body !== undefined) found.push(`${id} takes no body`);
  if (status >= 300) return found;
  if (!responses[status]) return [...found, `${id} does not answer ${status}`];
  const schema = jsonOf(responses[status]);
  return schema ? [...found, ...faultsOf(exact, `${id}, answer ${status}`, () => closed(schema, true), answer)] : found;
}
