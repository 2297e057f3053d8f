// A compiler checks what it builds against its sources, but never removes what a commit no longer builds.
import { type Dirent, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readText, remove } from "../../system/files.ts";
import { statsOf } from "./strays.ts";

const CARGO_MARKS = ["CACHEDIR.TAG", ".rustc_info.json"];
const CARGO_CACHES = ["deps", "build", ".fingerprint", "incremental", "examples"];
const CARGO_HASH = /-[0-9a-f]{16}(\.\w+)?$/;
// As in target/llvm-cov-target/TRIPLE/debug.
const DEEPEST_PROFILE = 3;

const pathOf = ({ parentPath, name }: Dirent): string => join(parentPath, name);

/** Nothing behind a link, which may lead out of the checkout. */
function entriesIn(parent: string, name: string): Dirent[] {
  return statsOf(parent, name)?.isDirectory() ? readdirSync(join(parent, name), { withFileTypes: true }) : [];
}

function crateIn(manifest: string): unknown {
  try {
    return (Bun.TOML.parse(readText(manifest) ?? "") as { package?: { name?: unknown } }).package?.name;
  } catch {
    return undefined;
  }
}

/** Cargo links the final artifacts into place again, at no cost, from those with a hash in their name. */
function pruneProfile(profile: string, entries: Dirent[], staleCrates: Set<unknown>): void {
  const finals = [
    ...entries.filter(({ name }) => !CARGO_CACHES.includes(name)),
    ...entriesIn(profile, "examples").filter(({ name }) => !CARGO_HASH.test(name)),
  ];
  const records = staleCrates.size > 0 ? [".fingerprint", "build"].flatMap((name) => entriesIn(profile, name)) : [];
  const stale = records.filter(({ name }) => staleCrates.has(name.replace(CARGO_HASH, "")));
  for (const entry of [...finals, ...stale]) remove(pathOf(entry));
}

/** Leaves only the profiles' caches. Returns whether there is one. */
function pruneTarget(parent: string, name: string, staleCrates: Set<unknown>, depth: number = 0): boolean {
  const [folder, entries] = [join(parent, name), entriesIn(parent, name)];
  if (entries.some((entry) => entry.name === ".fingerprint" || entry.name === "incremental")) {
    pruneProfile(folder, entries, staleCrates);
    return true;
  }
  if (depth === DEEPEST_PROFILE) return false;
  const others = entries.filter((entry) => !CARGO_MARKS.includes(entry.name));
  const useless = others.filter((entry) => !pruneTarget(folder, entry.name, staleCrates, depth + 1));
  for (const entry of useless) remove(pathOf(entry));
  return useless.length < others.length;
}

/** The programs and libraries in .build/TRIPLE/PROFILE, which SwiftPM links again. */
function pruneSwiftBuild(parent: string, name: string): void {
  const triples = entriesIn(parent, name).filter((entry) => /^\w+-\w+-\w+/.test(entry.name));
  const profiles = triples.flatMap((entry) => entriesIn(entry.parentPath, entry.name));
  for (const entry of profiles.flatMap((profile) => entriesIn(profile.parentPath, profile.name)))
    if (entry.isFile() && (statsOf(entry.parentPath, entry.name)?.mode ?? 0) & 0o100) remove(pathOf(entry));
}

/**
 * Takes the final artifacts out of the kept build folders beside these manifests. A macro or a build script can read and
 * list files that Cargo knows nothing of, so unless `onlyRustEdited`, the repository's own crates are built again too.
 */
export function pruneKeptBuilds(
  worktree: string,
  manifests: string[],
  isTracked: (folder: string) => boolean,
  onlyRustEdited: boolean,
): void {
  const named = (manifest: string): string[] => manifests.filter((path) => basename(path) === manifest);
  const beside = (manifest: string, name: string): string[] =>
    named(manifest)
      .map((path) => join(dirname(path), name))
      .filter((folder) => !isTracked(folder));
  for (const folder of beside("Package.swift", ".build")) pruneSwiftBuild(worktree, folder);
  const targets = beside("Cargo.toml", "target").filter((folder) =>
    entriesIn(worktree, folder).some(({ name }) => CARGO_MARKS.includes(name)),
  );
  if (targets.length === 0) return;
  const staleCrates = new Set(onlyRustEdited ? [] : named("Cargo.toml").map((path) => crateIn(join(worktree, path))));
  for (const folder of targets) pruneTarget(worktree, folder, staleCrates);
}
