import * as v from "valibot";

type Issue = v.BaseIssue<unknown>;

/** The known name that `name` is probably a misspelling of. */
export function meantBy(name: string, known: readonly string[]): string | undefined {
  // Not at the top, where every command would pay for the table that it allocates.
  const { closest, distance }: typeof import("fastest-levenshtein") = require("fastest-levenshtein");
  const nearest = known.length > 0 ? closest(name.toLowerCase(), known) : undefined;
  if (nearest === undefined) return undefined;
  return distance(name.toLowerCase(), nearest.toLowerCase()) <= (nearest.length > 3 ? 2 : 1) ? nearest : undefined;
}

/** An object schema for a file that people type: an unknown key is an error that suggests the right one. */
export function typedObject<Entries extends v.ObjectEntries>(
  entries: Entries,
): v.StrictObjectSchema<Entries, (issue: v.StrictObjectIssue) => string> {
  const known = Object.keys(entries);
  return v.strictObject(entries, (issue) => {
    if (issue.expected === "Object") return `expected an object, got ${issue.received}`;
    if (issue.expected !== "never") return "is required";
    const meant = meantBy(String(issue.input), known);
    return meant ? `unknown key; did you mean "${meant}"?` : `unknown key; expected one of ${known.join(", ")}`;
  });
}

/** What the manual and the JSON Schemas say of a key. `npm run reference` writes them. */
export interface About {
  meaning: string;
  /** The page of docs/ that explains it, with any anchor. Without one, that of the table that it is in. */
  see?: string;
  /** Only for showing: the code applies it. So take it from where the code does. */
  default?: string | number | boolean | readonly string[];
  /** What holds without the key, where no one value says it. */
  unset?: string;
}

export function described<Schema extends v.GenericSchema>(
  schema: Schema,
  meaning: string,
  more?: Omit<About, "meaning">,
): Schema {
  const about: About = { meaning, ...more };
  return { ...schema, about };
}

/** Like a union, but a mistake in anything other than one of the words gets the other schema's own message. */
export function wordOr<const Words extends string[], Other extends v.GenericSchema>(
  words: Words,
  other: Other,
): v.GenericSchema<unknown, Words[number] | v.InferOutput<Other>> {
  const word = v.picklist(words);
  const either = v.lazy((input) => (v.is(word, input) ? word : other));
  return Object.assign(either, { options: [word, other] });
}

export type KeyPath = (string | number)[];

/** What is wrong with one key of a file. */
export interface Mistake {
  path: KeyPath;
  message: string;
}

/** Names the source, the key and what was expected. */
export function describeMistake(source: string, { path, message }: Mistake): string {
  const parts = path.map((key) => {
    if (typeof key === "number") return `[${key}]`;
    return /^[\w-]+$/.test(key) ? `.${key}` : `."${key}"`;
  });
  return [source, parts.join("").replace(/^\./, ""), message].filter(Boolean).join(": ");
}

export type Parsed<T> = { ok: true; value: T } | { ok: false; problem: string; mistakes?: Mistake[] };

/** A `problem` has a line for each mistake. */
export function parseWith<Schema extends v.GenericSchema>(
  schema: Schema,
  input: unknown,
  source: string,
): Parsed<v.InferOutput<Schema>> {
  const message = (issue: Issue): string => `expected ${issue.expected}, got ${issue.received}`;
  const result = v.safeParse(schema, input, { message });
  if (result.success) return { ok: true, value: result.output };
  const mistakes = result.issues.map((issue) => ({
    path: (issue.path ?? []).map(({ key }) => (typeof key === "number" ? key : String(key))),
    message: issue.message,
  }));
  return { ok: false, problem: mistakes.map((mistake) => describeMistake(source, mistake)).join("\n"), mistakes };
}

/** Its message quotes nothing, since a secret may have been pasted in the name's place. */
export const secretVariable = v.pipe(
  v.string(),
  v.regex(/^[A-Z_][A-Z\d_]*$/, "expected the name of a variable, not a key"),
);

export const httpUrl = v.pipe(
  v.string(),
  v.regex(/^https?:\/\/[^\s/@]+(\/\S*)?$/, "expected an http or https URL with no login in it"),
  v.transform((url) => url.replace(/\/+$/, "")),
);

/** What a machine has or a check asks for, such as `darwin` or `xcode-16.2`. */
export const machineLabel = v.pipe(
  v.string(),
  v.trim(),
  v.toLowerCase(),
  v.regex(/^\w[\w.-]{0,39}$/, "expected a label of up to 40 letters, digits, dots, _ and -"),
);
