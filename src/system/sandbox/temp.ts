// A workspace's own path is too long for a Unix socket, and /tmp may be held in memory.
import { existsSync, lstatSync, mkdirSync, readlinkSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { DroverError } from "../errors.ts";
import { ensureFolder, namesIn, physical, remove } from "../files.ts";
import { digest } from "../hash.ts";
import { cacheDir, isInside, stateDir } from "../paths.ts";
import { DAY_MS } from "../time.ts";
import { darwinFolders } from "./macos.ts";

const uid: number | undefined = process.getuid?.();

/** Holds a folder for each workspace, and beside it a link to the tools folder that it lasts as long as. */
export const TEMP_ROOT: string = join(physical("/var/tmp"), `drover-${uid}`);
const OWNER = ".for";

/** Names the folders for temporary files that go with `toolsDir`. */
export function tempNameOf(toolsDir: string): string {
  return digest(physical(toolsDir)).slice(0, 8);
}

function foldersNamed(name: string): string[] {
  return [join(TEMP_ROOT, name), ...darwinFolders(name)];
}

export function tempFoldersOf(toolsDir: string): string[] {
  return foldersNamed(tempNameOf(toolsDir));
}

/** A drover in another container may share /var/tmp, and its folders only seem to be gone. */
function isAbandoned(link: string): boolean {
  if (existsSync(link)) return false;
  try {
    const isOurs = [cacheDir(), stateDir()].some((own) => isInside(readlinkSync(link), physical(own)));
    return isOurs || Date.now() - lstatSync(link).mtimeMs > DAY_MS;
  } catch {
    // Another drover has just removed it.
    return false;
  }
}

function removeAbandoned(): void {
  for (const link of namesIn(TEMP_ROOT).filter((name) => name.endsWith(OWNER))) {
    if (!isAbandoned(join(TEMP_ROOT, link))) continue;
    for (const folder of foldersNamed(basename(link, OWNER))) remove(folder);
    remove(join(TEMP_ROOT, link));
  }
}

/** Makes them, and returns the one for TMPDIR. */
export function makeTempFolder(toolsDir: string): string {
  mkdirSync(TEMP_ROOT, { recursive: true, mode: 0o700 });
  const root = lstatSync(TEMP_ROOT);
  if (!root.isDirectory() || root.uid !== uid)
    throw new DroverError(`drover keeps temporary files in ${TEMP_ROOT}, which is not a folder of yours. Remove it.`);
  const folder = join(TEMP_ROOT, tempNameOf(toolsDir));
  remove(folder + OWNER);
  symlinkSync(physical(toolsDir), folder + OWNER);
  removeAbandoned();
  for (const one of tempFoldersOf(toolsDir)) ensureFolder(one);
  return folder;
}
