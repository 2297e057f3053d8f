// Copies an install from one workspace to another, as if it had been made there.
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { isInside } from "../../system/paths.ts";
import { statOf } from "../../system/user-paths.ts";
import { blankSecrets, isText, type SecretTrace } from "./credentials.ts";

export interface InstallCopy {
  /** The workspace that it was made in. */
  from: string;
  /** Each of that workspace's folders with its counterpart, as absolute paths. */
  moves: [from: string, to: string][];
  secrets: SecretTrace[];
}

/** Yarn's Plug'n'Play leaves the packages in the user's cache, unless the project has one of its own. */
const IN_YARNS_GLOBAL_CACHE = /"packageLocation": "[./]*\.\.\/[^"]*\/cache\//;

export function moved(text: string, { moves }: Pick<InstallCopy, "moves">): string {
  const targets = new Map(moves);
  const folders = [...targets.keys()].sort((a, b) => b.length - a.length).map(RegExp.escape);
  return text.replace(new RegExp(`(${folders.join("|")})(?![\\w.-])`, "g"), (folder) => targets.get(folder) ?? folder);
}

/** Launchers and virtualenvs name the folder that they lie in. */
function contentFor(path: string, original: Buffer, copy: InstallCopy): Buffer | undefined {
  const content = blankSecrets(path, original, copy.secrets);
  if (!content || (/\/\.pnp\.[^/]*$/.test(path) && IN_YARNS_GLOBAL_CACHE.test(content.toString()))) return undefined;
  return content.includes(copy.from) && isText(content) ? Buffer.from(moved(content.toString(), copy)) : content;
}

/** Returns false for what cannot go to the sandbox. `path` is where it belongs in its own workspace. */
export function copyEntry(source: string, target: string, path: string, copy: InstallCopy): boolean {
  const stats = lstatSync(source);
  if (stats.isDirectory()) mkdirSync(target, { recursive: true });
  else if (stats.isSymbolicLink()) {
    const link = readlinkSync(source);
    const leadsTo = resolve(copy.from, dirname(path), link);
    // A program out there is a toolchain's. A folder is a store or a working copy, which the sandbox hides.
    if (!isInside(leadsTo, copy.from) && (statOf(leadsTo)?.isDirectory() || !link.startsWith("/"))) return false;
    symlinkSync(moved(link, copy), target);
  } else {
    const content = stats.isFile() && contentFor(path, readFileSync(source), copy);
    if (!content) return false;
    writeFileSync(target, content);
    chmodSync(target, stats.mode & 0o777);
    // Python and package managers compare these.
    utimesSync(target, stats.atime, stats.mtime);
  }
  return true;
}
