// What a shelf of outputs says, and how one is copied from another workspace, whose run may be using it meanwhile.

import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { namesIn, readCached, remove } from "../../system/files.ts";
import type { SecretTrace } from "./credentials.ts";
import { type FileManifest, isAsRecorded } from "./manifest.ts";
import type { SeenReads } from "./reads.ts";

/** What an install's shelf says for other workspaces. */
export interface Offer {
  /** Its key, less all that tells a sandbox from the user's own run. */
  key: string;
  /** By name, for it and the checks before it. */
  reads: Record<string, SeenReads>;
  /** They count too, and were not watched. */
  configFiles: string[];
  /** Its place in the plan, by which what it hands on is filed. */
  index: number;
  /** Its checkout and the folders beside that, from its workspace. */
  folders: string[];
  secrets: SecretTrace[];
}

/** What a shelf says to the user's other workspaces, if its outputs are all that a check there would need. */
export interface Shared {
  /** Its checkout and the folders beside that, from its workspace. */
  folders: string[];
  /** Of the paths that are files themselves, since the manifest cannot go by their change time. */
  hashes: Record<string, string>;
}

export interface Produced {
  key: string;
  /** Relative to the workspace. */
  paths: string[];
  /** The folders of the Python projects that are installed in them. */
  projects?: string[];
  /** The tracked files that it rewrote, relative to the workspace. The shelf has a copy of each. */
  rewritten?: string[];
  /** Of an install that other workspaces may take. */
  offer?: Offer;
  shared?: Shared;
}

export interface Shelf {
  workspace: string;
  folder: string;
  produced: Produced;
}

export interface Copier {
  /** Where a path of that workspace belongs in this one. */
  here(path: string): string;
  /** Copies one file, link or empty folder, which belongs at `path`. Returns false for one that must not be copied. */
  copy(source: string, target: string, path: string): boolean;
  signal?: AbortSignal;
}

const ENTRIES_BETWEEN_PAUSES = 500;

export function producedOn(folder: string): Produced | undefined {
  return readCached<Produced>(join(folder, "shelf.json"));
}

export function shelvesIn(workspace: string): Shelf[] {
  const jobs = namesIn(join(workspace, "jobs")).map((job) => join(workspace, "jobs", job));
  return [workspace, ...jobs]
    .map((folder) => join(folder, "outputs"))
    .flatMap((shelves) => namesIn(shelves).map((name) => join(shelves, name)))
    .flatMap((folder) => {
      const produced = producedOn(folder);
      return produced ? { workspace, folder, produced } : [];
    });
}

/** An install that has left none has put its packages somewhere else. */
export function holdsFiles(paths: string[]): boolean {
  return paths.some((path) => !/\/scratch\/handover(\/|$)/.test(path));
}

/** A file counts only if it is as recorded both before and after it was copied. */
function copyIntact(
  sources: string[],
  target: string,
  isIntact: (source: string) => boolean,
  copy: (source: string) => boolean,
): boolean {
  for (const source of sources) {
    try {
      if (!isIntact(source)) continue;
      const isCopied = copy(source);
      if (isIntact(source)) return isCopied;
    } catch {
      // It has just been moved, or cannot be read.
    }
    remove(target);
  }
  return false;
}

/** Lays the outputs out in `stage`: only what the check itself made, and only if all of that is as it left it. */
export async function copyShelf(
  { workspace, folder, produced }: Shelf,
  stage: string,
  copier: Copier,
): Promise<boolean> {
  const manifest = readCached<FileManifest>(join(folder, "manifest.json"));
  if (!manifest) return false;
  const roots = new Map(produced.paths.map((path, at) => [path, join(folder, `${at}`)]));
  let root = { path: "", shelved: "", target: "" };
  // A folder comes before what is in it, so no link is followed.
  for (const [at, [path, signature]] of Object.entries(manifest).entries()) {
    const shelved = roots.get(path);
    if (shelved) {
      root = { path, shelved, target: join(stage, copier.here(path)) };
      mkdirSync(dirname(root.target), { recursive: true });
    }
    if (!`${path}/`.startsWith(`${root.path}/`)) return false;
    const below = path.slice(root.path.length);
    const [inPlace, target] = [`${workspace}/${path}`, root.target + below];
    const isIntact = (source: string): boolean => isAsRecorded(source, signature, below === "");
    const copy = (source: string): boolean => copier.copy(source, target, path);
    if (!copyIntact([inPlace, root.shelved + below, inPlace], target, isIntact, copy)) return false;
    if ((at + 1) % ENTRIES_BETWEEN_PAUSES === 0) await new Promise(setImmediate);
    copier.signal?.throwIfAborted();
  }
  // The manifest and these copies are the key's only if the shelf still is.
  const isUnchanged = (): boolean => Bun.deepEquals(producedOn(folder), produced);
  const rewritten = (produced.rewritten ?? []).every((path, at) => {
    const target = join(stage, `rewritten-${at}`);
    return copyIntact([join(folder, `rewritten-${at}`)], target, isUnchanged, (source) =>
      copier.copy(source, target, path),
    );
  });
  return rewritten && isUnchanged();
}
