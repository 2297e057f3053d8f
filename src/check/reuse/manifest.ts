import { lstatSync, lutimesSync, readdirSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { statsOf } from "../../git/checkout/strays.ts";
import { fileStateOf, isArmed, LONG_AGO } from "../../git/checkout/watch.ts";

/** Each path at or below some roots, with what would change if it were edited. */
export type FileManifest = Record<string, string>;

// An edit within the file system's clock tick of the last one can leave a file's time as it was.
const CLOCK_TICK_MS = 15;

/** The change time moves when a root is renamed to set it aside, and when a package store links a file elsewhere. */
function signatureOf(stats: Stats, isRoot: boolean): string {
  return stats.isDirectory()
    ? `folder ${stats.mode}`
    : `${stats.mode} ${stats.size} ${stats.mtimeMs} ${stats.ino} ${isRoot || stats.nlink > 1 || stats.ctimeMs}`;
}

export function isAsRecorded(path: string, signature: string, isRoot: boolean): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats !== undefined && signatureOf(stats, isRoot) === signature;
}

/** `visit` returns whether to go into a folder. */
function walk(base: string, path: string, visit: (path: string, stats: Stats) => boolean): void {
  const stats = lstatSync(`${base}/${path}`, { throwIfNoEntry: false });
  if (!stats || !visit(path, stats) || !stats.isDirectory()) return;
  for (const name of readdirSync(`${base}/${path}`)) walk(base, `${path}/${name}`, visit);
}

export async function takeManifest(base: string, roots: readonly string[]): Promise<FileManifest> {
  const manifest: FileManifest = Object.create(null);
  for (const root of roots) {
    walk(base, root, (path, stats) => {
      manifest[path] = signatureOf(stats, path === root);
      return true;
    });
  }
  await Bun.sleep(CLOCK_TICK_MS);
  return manifest;
}

/** The outermost paths that are new below the roots; nothing if anything was edited or lost. */
export function addedSince(base: string, roots: readonly string[], manifest: FileManifest): string[] | undefined {
  const added: string[] = [];
  const intact = new Set<string>();
  for (const root of roots) {
    walk(base, root, (path, stats) => {
      if (!Object.hasOwn(manifest, path)) added.push(path);
      else if (manifest[path] === signatureOf(stats, path === root)) intact.add(path);
      return intact.has(path);
    });
  }
  return intact.size === Object.keys(manifest).length ? added : undefined;
}

/**
 * Arms the manifest's files and folders, so that a read or a listing shows, and keeps the manifest true of them.
 * `wasOpened` tells whether any has been read, listed or changed since.
 */
export function armFiles(
  base: string,
  roots: readonly string[],
  manifest: FileManifest,
): { restamped: boolean; wasOpened(): boolean } {
  const states = new Map<string, string>();
  const folders = new Set<string>();
  let restamped = false;
  // It lists no folder itself, and follows no link.
  for (const [path, signature] of Object.entries(manifest)) {
    const isRoot = roots.includes(path);
    const stats = isRoot || folders.has(dirname(path)) ? statsOf(base, path) : undefined;
    if (!stats) continue;
    if (stats.isDirectory()) folders.add(path);
    if (!isArmed(stats)) lutimesSync(`${base}/${path}`, LONG_AGO, stats.mtime);
    const armed = isArmed(stats) ? stats : statsOf(base, path);
    if (armed && armed !== stats && signature === signatureOf(stats, isRoot)) {
      manifest[path] = signatureOf(armed, isRoot);
      restamped = true;
    }
    states.set(path, fileStateOf(armed));
  }
  return {
    restamped,
    wasOpened: () => states.entries().some(([path, state]) => fileStateOf(statsOf(base, path)) !== state),
  };
}
