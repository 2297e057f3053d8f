import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import type { KeyPath } from "../../config/schema.ts";

const parse = (text: string): AST.TOMLProgram => parseTOML(text.replace(/^\uFEFF/, ""), { tomlVersion: "1.1" });

export function lineOfSyntaxError(text: string): number | undefined {
  try {
    parse(text);
    return undefined;
  } catch (error) {
    if (!(error instanceof ParseError)) return undefined;
    // A missing value is noticed only at what follows it.
    const before = text.slice(0, error.index).trimEnd();
    return before.endsWith("=") ? before.split("\n").length : error.lineNumber;
  }
}

/** Finds the line of a key or, for one that is missing, of the table that lacks it. */
export function linesIn(text: string): (path: KeyPath) => number {
  const lines = new Map<string, number>();

  function visit(node: AST.TOMLNode, path: KeyPath): void {
    for (const at of path.keys()) {
      const id = path.slice(0, at + 1).join("\0");
      if (!lines.has(id)) lines.set(id, node.loc.start.line);
    }
    if (node.type === "TOMLKeyValue") visit(node.value, [...path, ...getStaticTOMLValue(node.key)]);
    else if (node.type === "TOMLArray") for (const [at, item] of node.elements.entries()) visit(item, [...path, at]);
    else if ("body" in node)
      for (const child of node.body) visit(child, child.type === "TOMLTable" ? child.resolvedKey : path);
  }

  visit(parse(text), []);
  const lineOf = (path: KeyPath): number =>
    lines.get(path.join("\0")) ?? (path.length > 0 ? lineOf(path.slice(0, -1)) : 1);
  return lineOf;
}
