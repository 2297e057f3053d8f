import type { JsonSchema } from "@valibot/to-json-schema";
import type { GenericSchema } from "valibot";
import { parseWith } from "../config/schema.ts";

export type JsonObject = Record<string, unknown>;

export function parseObject(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null ? (value as JsonObject) : undefined;
  } catch {
    return undefined;
  }
}

const OUTSIDE_STRINGS = /[\s\d[\]:,.+\-Eaeflnrstu]/;

/** Where the object that opens at `start` closes, or stops being JSON. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  let quoted = false;
  for (let at = start; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === '"') quoted = !quoted;
    else if (quoted && char === "\n") return at;
    else if (quoted) at += char === "\\" ? 1 : 0;
    else if (char === "{") depth++;
    else if (char === "}") {
      if (--depth === 0) return at + 1;
    } else if (!OUTSIDE_STRINGS.test(char)) return at;
  }
  return text.length;
}

export interface FoundAnswer {
  objects: JsonObject[];
  /** Each of those as it was written. */
  texts: string[];
  /** The first key of each object that is cut short or malformed. */
  brokenKeys: string[];
}

/** The outermost JSON objects in a text, in one pass. */
export function findObjects(text: string): FoundAnswer {
  const found: FoundAnswer = { objects: [], texts: [], brokenKeys: [] };
  const opening = /\{\s*(?:"([^"\n]{0,100})"\s*:|\})/g;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    opening.lastIndex = endOfObject(text, match.index);
    const written = text.slice(match.index, opening.lastIndex);
    const object = parseObject(written);
    if (object) {
      found.objects.push(object);
      found.texts.push(written);
    } else found.brokenKeys.push(match[1] ?? "");
  }
  return found;
}

/** Drops the nulls that stand for an absent field: a strict schema has no other way to say so. */
function withoutNulls(value: unknown, schema: JsonSchema | boolean | undefined): unknown {
  if (typeof schema !== "object" || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item, [schema.items].flat()[0]));
  const { properties, required = [] } = schema;
  if (!properties) return value;
  const kept = Object.entries(value).filter(([key, field]) => field !== null || required.includes(key));
  return Object.fromEntries(kept.map(([key, field]) => [key, withoutNulls(field, properties[key])]));
}

export type Extracted<Answer> = { answer: Answer } | { problem: string };

/** The one valid answer in a text. Chatter around it is fine; any doubt about what was meant is not. */
function extractAnswer<Answer>(
  text: string,
  schema: GenericSchema<unknown, Answer>,
  jsonSchema: JsonSchema,
): Extracted<Answer> {
  const { objects, brokenKeys } = findObjects(text);
  const flagged = objects.find((object) => object.is_error || object.error);
  if (flagged) return { problem: `it reported an error: ${JSON.stringify(flagged).slice(0, 300)}` };
  const fields = Object.keys(jsonSchema.properties ?? {});
  if (brokenKeys.some((key) => fields.includes(key))) return { problem: "its answer is cut short or is not JSON" };

  const answers: Answer[] = [];
  const telling = jsonSchema.required?.length ? jsonSchema.required : fields;
  for (const object of objects) {
    if (fields.length > 0 && !telling.some((key) => key in object)) continue;
    const { usage: _usage, cost_usd: _cost, is_error: _flag, error: _error, ...rest } = object;
    const parsed = parseWith(schema, withoutNulls(rest, jsonSchema), "");
    if (!parsed.ok) return { problem: `its answer does not fit the schema: ${parsed.problem.slice(0, 600)}` };
    answers.push(parsed.value);
  }
  const [answer] = answers;
  if (answer === undefined) return { problem: "it gave no JSON answer" };
  if (answers.some((other) => !Bun.deepEquals(other, answer))) return { problem: "it gave two different answers" };
  return { answer };
}

/** The same, unless the answer is only a quotation among chatter: a diff or a description can hold one. */
export function ownAnswer<Answer>(
  text: string,
  { schema, prompt }: { schema: GenericSchema<unknown, Answer>; prompt: string },
  jsonSchema: JsonSchema,
): Extracted<Answer> {
  const extracted = extractAnswer(text, schema, jsonSchema);
  if ("problem" in extracted || parseObject(text)) return extracted;
  const squeezed = (words: string): string => words.replace(/[\s+-]/g, "");
  const asked = squeezed(prompt);
  const answers = findObjects(text).texts.filter((one) => "answer" in extractAnswer(one, schema, jsonSchema));
  return answers.every((one) => asked.includes(squeezed(one)))
    ? { problem: "its only JSON is a quotation from the prompt" }
    : extracted;
}
