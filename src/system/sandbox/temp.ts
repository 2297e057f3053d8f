// A workspace's own path is too long for a Unix socket, and /tmp may be held in memory.
import { existsSync, lstatSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { DroverError } from "../errors.ts";
import { ensureFolder, namesIn, physical, remove } from "../files.ts";
import { digest } from "../hash.ts";

const uid: number | undefined = process.getuid?.();

/** Holds a folder for each workspace, and beside it a link to the tools folder that it lasts as long as. */
export const TEMP_ROOT: string = join(physical("/var/tmp"), `drover-${uid}`);
const OWNER = ".for";

export function tempFolderOf(toolsDir: string): string {
  return join(TEMP_ROOT, digest(physical(toolsDir)).slice(0, 8));
}

function removeAbandoned(): void {
  const links = namesIn(TEMP_ROOT).filter((name) => name.endsWith(OWNER));
  for (const link of links.map((name) => join(TEMP_ROOT, name)).filter((path) => !existsSync(path))) {
    remove(link.slice(0, -OWNER.length));
    remove(link);
  }
}

export function makeTempFolder(toolsDir: string): string {
  mkdirSync(TEMP_ROOT, { recursive: true, mode: 0o700 });
  const root = lstatSync(TEMP_ROOT);
  if (!root.isDirectory() || root.uid !== uid)
    throw new DroverError(`drover keeps temporary files in ${TEMP_ROOT}, which is not a folder of yours. Remove it.`);
  removeAbandoned();
  const folder = tempFolderOf(toolsDir);
  if (!existsSync(folder + OWNER)) symlinkSync(physical(toolsDir), folder + OWNER);
  ensureFolder(folder);
  return folder;
}
