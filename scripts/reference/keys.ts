// The tables of keys in docs/config.md and docs/settings.md.
import { ABOUT, holdsFunctions, KIND, type Shape } from "./json-schema.ts";
import { code, fill, linkTo, partsOf, table } from "./markdown.ts";

/** The part of a page that gets each key whose table has no part of its own. */
const TOP = "top level";

export interface Key {
  path: string[];
  shape: Shape;
  required: boolean;
  see: string;
}

/** The table that a key holds, be it one, a list of them, or several by name. */
function tableIn(shape: Shape): Shape | undefined {
  return ([shape, shape.items, shape.additionalProperties] as Shape[]).find((one) => one?.properties);
}

export function keysOf(parent: Shape, above?: Key): Key[] {
  const { properties = {}, required = [] } = tableIn(parent) ?? {};
  return Object.entries(properties as Record<string, Shape>).flatMap(([name, shape]) => {
    const path = [...(above?.path ?? []), name];
    const see = shape[ABOUT]?.see ?? above?.see;
    if (!shape.description) throw new Error(`${path.join(".")} has no description; wrap its schema in described().`);
    if (!see) throw new Error(`${path.join(".")} names no page under "see".`);
    const key = { path, shape, required: required.includes(name), see };
    return [key, ...keysOf(shape, key)];
  });
}

function rangeOf({ minimum, maximum, exclusiveMinimum }: Shape): string {
  if (maximum !== undefined) return `, ${minimum} to ${maximum}`;
  if (minimum !== undefined) return `, ${minimum} or more`;
  return exclusiveMinimum === undefined ? "" : ` above ${exclusiveMinimum}`;
}

function typeOf(shape: Shape): string {
  if (shape[KIND]) return shape[KIND];
  if (shape.enum) return shape.enum.map((word) => code(JSON.stringify(word))).join(" or ");
  if (shape.anyOf) return (shape.anyOf as Shape[]).map(typeOf).join(" or ");
  if (shape.type === "array") return `list of ${typeOf(shape.items as Shape)}s`;
  if (shape.type !== "object") return `${shape.type}${rangeOf(shape)}`;
  if (shape.properties) return "table";
  return tableIn(shape) ? "tables, by name" : "strings, by name";
}

function defaultOf({ shape, required }: Key): string {
  if (required) return "Required";
  if (shape.default === undefined) return shape[ABOUT]?.unset ?? "";
  return Array.isArray(shape.default)
    ? shape.default.map(String).map(code).join(", ")
    : code(JSON.stringify(shape.default));
}

/** Fills each part of a page. One that is named after a top-level key gets the keys below that. */
export function withKeys(page: string, schema: Shape): string {
  const parts = partsOf(page);
  if (!parts.includes(TOP)) throw new Error(`The page has no part named "${TOP}".`);
  const partOf = ({ path: [first = "", ...below] }: Key): string =>
    below.length > 0 && parts.includes(first) ? first : TOP;
  return fill(page, (part) => {
    const keys = keysOf(schema).filter((key) => partOf(key) === part);
    if (keys.length === 0) throw new Error(`No key belongs in the part "${part}".`);
    const rows = keys.map((key) => [
      code(key.path.slice(part === TOP ? 0 : 1).join(".")),
      `${typeOf(key.shape)}${holdsFunctions(key.shape) ? " (TypeScript only)" : ""}`,
      defaultOf(key),
      `${key.shape[ABOUT]?.meaning} See ${linkTo(key.see)}.`,
    ]);
    return table(["Key", "Type", "Default", "Meaning"], rows);
  });
}
