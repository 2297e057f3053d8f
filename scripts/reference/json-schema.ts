// Turns the valibot schema of a file that people type into a JSON Schema, with what `described` says of each key.
import { type ConversionConfig, type JsonSchema, toJsonSchema } from "@valibot/to-json-schema";
import ms from "ms";
import * as v from "valibot";
import { anyDuration } from "../../src/config/duration.ts";
import type { About } from "../../src/config/schema.ts";

/** These are for the manual's tables. As symbols, they stay out of the JSON. */
export const ABOUT = Symbol("about");
export const KIND = Symbol("kind");

export interface Shape extends JsonSchema {
  [ABOUT]?: About;
  [KIND]?: "duration" | "function";
}

type Source = v.GenericSchema & { about?: About; options?: v.GenericSchema[]; entries?: Record<string, Source> };

/** Taplo refuses a whole schema for one pattern that Rust reads differently: `\0`, or a bare `[` in a class. */
function portable(pattern: string): string {
  const inClass = (members: string): string => members.replace(/\\.|\[/g, (one) => (one === "[" ? "\\[" : one));
  return pattern
    .replace(/\\.|\[((?:\\.|[^\]])*)\]/g, (all, members) => (members ? `[${inClass(members)}]` : all))
    .replaceAll("\\0", "\\x00");
}

const CONVERSION: ConversionConfig = {
  typeMode: "input",
  // Only drover can judge these. Any other rule that has no JSON Schema is an error.
  ignoreActions: ["check", "trim", "to_lower_case"],
  overrideAction: ({ valibotAction, jsonSchema }) => {
    if (valibotAction.type !== "regex") return undefined;
    const { flags, source } = (valibotAction as v.RegexAction<string, undefined>).requirement;
    // A pattern has no flags, and without them it would refuse too much.
    jsonSchema.pattern = flags ? undefined : portable(source);
    return jsonSchema;
  },
  overrideSchema: ({ valibotSchema, jsonSchema }) => {
    const { type, options, entries } = valibotSchema as Source;
    if (type === "function") return { [KIND]: "function" } as Shape;
    if (type === "lazy" && options) return convert(v.union(options));
    if (type === "union" && options === anyDuration.options) return { ...jsonSchema, [KIND]: "duration" };
    if (!entries || !jsonSchema.properties) return undefined;
    for (const [key, { about }] of Object.entries(entries)) {
      if (about) jsonSchema.properties[key] = withAbout(jsonSchema.properties[key] as Shape, about);
    }
    if (jsonSchema.required?.length === 0) delete jsonSchema.required;
    return undefined;
  },
};

function withAbout(shape: Shape, about: About): Shape {
  const typed = shape[KIND] === "duration" && about.default ? ms(Number(about.default)) : about.default;
  const description = about.unset ? `${about.meaning}\n\nDefault: ${about.unset}.` : about.meaning;
  return { description, default: typed as Shape["default"], ...shape, [ABOUT]: about };
}

export function convert(schema: v.GenericSchema): Shape {
  const { $schema: _, definitions: _unused, $defs: _either, ...shape } = toJsonSchema(schema, CONVERSION);
  return shape;
}

export function holdsFunctions(shape: Shape | undefined): boolean {
  return shape?.[KIND] === "function" || (shape?.items as Shape | undefined)?.[KIND] === "function";
}

/** The text of the schema for a TOML file, which can hold no function. */
export function schemaFile(title: string, shape: Shape): string {
  const file = { $schema: "http://json-schema.org/draft-07/schema#", title, ...shape };
  return `${JSON.stringify(file, (_, value) => (holdsFunctions(value) ? undefined : value), 2)}\n`;
}
