export interface Pattern {
  text: string;
  excludes: boolean;
  /** The path that every match is at or below; "" for the root. */
  prefix: string;
  matches(path: string): boolean;
}

const GLOB_SYNTAX = /[*?[{\\]/;

export function within(folder: string, path: string): boolean {
  return folder === "" || path === folder || (path.startsWith(folder) && path[folder.length] === "/");
}

/** A further `!` is part of a name. To Bun it would turn the match around. */
function globOf(text: string): Bun.Glob {
  return new Bun.Glob(text.replace(/^!/, "\\!"));
}

export function compile(text: string): Pattern {
  const excludes = text.startsWith("!");
  const body = text.slice(excludes ? 1 : 0).replace(/\/+$/, "");
  const folder = body.replace(/(^|\/)(\*\*(\/\*)?|\.)$/, "");
  if (!GLOB_SYNTAX.test(folder)) return { text, excludes, prefix: folder, matches: (path) => within(folder, path) };
  const prefix = body.slice(0, body.lastIndexOf("/", body.search(GLOB_SYNTAX)) + 1).replace(/\/$/, "");
  // As with a plain path, a glob that matches a folder takes all that is in it.
  const [glob, below] = [globOf(body), globOf(`${body}/**`)];
  // `app/[id]/**` is usually meant as written.
  const matches = (path: string): boolean => glob.match(path) || below.match(path) || within(folder, path);
  return { text, excludes, prefix, matches };
}

/** The last pattern that matches decides; nothing when none does. */
export function selects(patterns: readonly Pattern[], path: string): boolean | undefined {
  const last = patterns.findLast((pattern) => pattern.matches(path));
  return last && !last.excludes;
}

/** Whether it could match a file behind this link, which a listing does not show. */
export function mayReachInto(pattern: Pattern, link: string): boolean {
  const deepEnough = pattern.text.includes("**") || pattern.text.split("/").length > link.split("/").length;
  return (deepEnough && within(pattern.prefix, link)) || within(link, pattern.prefix);
}
