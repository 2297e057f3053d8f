/** What may be left of a pattern's parts once they have matched the parts of a folder's path. */
function remainders(pattern: string[], folder: string[]): string[][] {
  const [part, ...rest] = pattern;
  const [name, ...below] = folder;
  if (part === undefined) return [];
  if (name === undefined) return [pattern];
  if (part === "**") return [...remainders(rest, folder), ...remainders(pattern, below)];
  return part === name || new Bun.Glob(part).match(name) ? remainders(rest, below) : [];
}

/** Gitignore patterns as they apply from inside a submodule. One with no inner slash matches at any depth. */
export function keepWithin(folder: string, keep: readonly string[]): string[] {
  return keep.flatMap((pattern) => {
    const [, negation = "", glob = ""] = /^(!?)(.*)$/s.exec(pattern) ?? [];
    if (!/\/./.test(glob)) return [pattern];
    const inside = remainders(glob.replace(/^\//, "").split("/"), folder.split("/"));
    return inside.map((parts) => `${negation}/${parts.join("/")}`);
  });
}
