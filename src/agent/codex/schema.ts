import type { JsonSchema } from "@valibot/to-json-schema";

/** OpenAI's strict mode wants every field required and every object closed, so an optional field may be null instead. */
export function strictSchema(schema: JsonSchema | boolean): JsonSchema {
  if (typeof schema === "boolean") return {};
  const { default: _default, oneOf, anyOf = oneOf, items, properties, ...strict }: JsonSchema = schema;
  const [item] = [items ?? []].flat();
  const fields = Object.entries(properties ?? {}).map(([name, field]): [string, JsonSchema] => [
    name,
    schema.required?.includes(name) ? strictSchema(field) : { anyOf: [strictSchema(field), { type: "null" }] },
  ]);
  return {
    ...strict,
    ...(anyOf && { anyOf: anyOf.map(strictSchema) }),
    ...(item && { items: strictSchema(item) }),
    ...(properties && {
      properties: Object.fromEntries(fields),
      required: Object.keys(properties),
      additionalProperties: false,
    }),
  };
}
