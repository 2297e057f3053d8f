import { dirname, join } from "node:path";
import { ancestorsOf, Mode, type Tree, type TreeEntry } from "../../git/tree.ts";
import { ConfigError } from "../config/plan.ts";

interface Pattern {
  text: string;
  excludes: boolean;
  /** The path that every match is at or below; "" for the root. */
  prefix: string;
  matches(path: string): boolean;
}

const GLOB_SYNTAX = /[*?[{\\]/;

function within(folder: string, path: string): boolean {
  return folder === "" || path === folder || (path.startsWith(folder) && path[folder.length] === "/");
}

function compile(text: string): Pattern {
  const excludes = text.startsWith("!");
  const body = text.slice(excludes ? 1 : 0).replace(/\/+$/, "");
  const folder = body.replace(/(^|\/)(\*\*(\/\*)?|\.)$/, "");
  if (!GLOB_SYNTAX.test(folder)) return { text, excludes, prefix: folder, matches: (path) => within(folder, path) };
  const prefix = body.slice(0, body.lastIndexOf("/", body.search(GLOB_SYNTAX)) + 1).replace(/\/$/, "");
  // As with a plain path, a glob that matches a folder takes all that is in it.
  const [glob, below] = [new Bun.Glob(body), new Bun.Glob(`${body}/**`)];
  // `app/[id]/**` is usually meant as written.
  const matches = (path: string): boolean => glob.match(path) || below.match(path) || within(folder, path);
  return { text, excludes, prefix, matches };
}

/** What a link leads to is read through it, so that counts as an input too. */
async function linkTargets(tree: Tree, links: TreeEntry[], seen: Set<string>): Promise<TreeEntry[]> {
  const fresh = links.filter((link) => link.mode === Mode.symlink && !seen.has(link.path));
  const targets: string[] = [];
  for (const link of fresh) {
    seen.add(link.path);
    const target = await tree.text(link);
    const path = join(dirname(link.path), target).replace(/\/$/, "");
    if (!target.startsWith("/") && !/^\.\.(\/|$)/.test(path)) targets.push(path);
  }
  if (targets.length === 0) return [];
  const onTheWay = (await tree.at(targets.flatMap(ancestorsOf))).filter((entry) => entry.mode !== Mode.folder);
  const entries = [...onTheWay, ...(await tree.files(targets))];
  return [...entries, ...(await linkTargets(tree, entries, seen))];
}

/** Identifies the tracked content that the globs select, from git's object ids alone. */
export async function inputsDigest(tree: Tree, globs: readonly string[], where: string): Promise<string> {
  const patterns = globs.map(compile);
  const includes = patterns.filter((pattern) => !pattern.excludes);
  const prefixes = includes.map((pattern) => pattern.prefix);
  // Attributes decide how the same object is written out.
  const attributes = prefixes.flatMap((prefix) => ["", ...ancestorsOf(prefix)].map((at) => join(at, ".gitattributes")));
  const entries = await tree.files(prefixes.includes("") ? [] : [...prefixes, ...attributes]);

  const unmatched = patterns.find((pattern) => !pattern.excludes && !entries.some(({ path }) => pattern.matches(path)));
  if (unmatched) {
    throw new ConfigError(
      `${where}: expected a glob that matches a tracked file, but "${unmatched.text}" matches nothing`,
    );
  }

  const selected = entries.filter(({ path, mode }) => {
    if (path.endsWith(".gitattributes")) return true;
    const last = patterns.findLast((pattern) => pattern.matches(path));
    if (last) return !last.excludes;
    // A glob could match files behind a link or in a submodule, which this listing does not show.
    const opaque = mode === Mode.symlink || mode === Mode.submodule;
    return opaque && includes.some((pattern) => mayReachInto(pattern, path));
  });
  const all = [...selected, ...(await linkTargets(tree, selected, new Set()))];
  return Bun.CryptoHasher.hash("sha256", all.map(({ mode, oid, path }) => mode + oid + path).join("\0"), "hex");
}

export function selects(globs: readonly string[], path: string): boolean {
  return globs.map(compile).findLast((pattern) => pattern.matches(path))?.excludes === false;
}

function mayReachInto(pattern: Pattern, folder: string): boolean {
  const deepEnough = pattern.text.includes("**") || pattern.text.split("/").length > folder.split("/").length;
  return deepEnough && within(pattern.prefix, folder);
}
