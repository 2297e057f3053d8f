export type Value = string | number | boolean | readonly string[] | Readonly<Record<string, string>>;
export type Table = Record<string, Value | undefined>;

/** How the repository's formatter would lay a file out. */
export interface TomlLayout {
  width: number;
  indent: string;
}

const CONTROL = /[\p{Cc}\u2028\u2029\uFEFF\uFFFD]/u;

function basicString(text: string): string {
  const escaped = (one: string): string => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text.toWellFormed()).replace(new RegExp(CONTROL, "gu"), escaped);
}

function lineString(text: string): string {
  const isLiteral = /["\\]/.test(text) && !text.includes("'") && !CONTROL.test(text) && text.isWellFormed();
  return isLiteral ? `'${text}'` : basicString(text);
}

/** Several lines stay lines, unless an editor or a formatter might change them. */
function blockString(text: string): string {
  const fragile = CONTROL.test(text.replace(/[\n\t]/g, "")) || /'''|'$|[ \t]\n/.test(text) || !text.isWellFormed();
  const needsEscapes = /["\\]/.test(text) && text.includes("'");
  return (text.includes("\n") || needsEscapes) && !fragile ? `'''\n${text}'''` : lineString(text);
}

export function key(name: string): string {
  return /^[\w-]+$/.test(name) ? name : basicString(name);
}

function entry(name: string, value: Value, { width, indent }: TomlLayout): string[] {
  if (typeof value === "string") return [`${name} = ${blockString(value)}`];
  if (typeof value !== "object") return [`${name} = ${value}`];
  if (Array.isArray(value)) {
    const items = value.map(lineString);
    const inline = `${name} = [${items.join(", ")}]`;
    return inline.length <= width ? [inline] : [`${name} = [`, ...items.map((item) => `${indent}${item},`), "]"];
  }
  const pairs = Object.entries(value).map(([inner, text]) => `${key(inner)} = ${lineString(text)}`);
  const inline = `${name} = { ${pairs.join(", ")} }`;
  if (pairs.length === 0) return [];
  return inline.length <= width ? [inline] : pairs.map((pair) => `${name}.${pair}`);
}

export function tomlTableLines(table: Table, layout: TomlLayout): string[] {
  return Object.entries(table).flatMap(([name, value]) => (value === undefined ? [] : entry(key(name), value, layout)));
}
