import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statfsSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { DroverError, messageOf } from "./errors.ts";
import { cacheDir, stateDir } from "./paths.ts";

/** A UTF-8 file's text, or nothing when there is no such file. */
export function readText(path: string): string | undefined {
  return existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : undefined;
}

/** The same for settings that a person saved, where another encoding must be an error and not a silent misreading. */
export function readSaved(path: string): string | undefined {
  if (!existsSync(path)) return undefined;
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw new DroverError(`Could not read ${path} as UTF-8 text: ${messageOf(error)}`);
  }
}

/** Writes a file and its folders. A crash leaves the old content or the new, never a part. */
export function writeText(path: string, text: string, mode: number = 0o644): void {
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, text, { mode });
  renameSync(draft, path);
}

/** Removes a file or a folder, also one that a tool such as Go left read-only. */
export function remove(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    Bun.spawnSync(["chmod", "-R", "u+rwX", path]);
    rmSync(path, { recursive: true, force: true });
  }
}

/** Reads a cache file that drover wrote. One that is missing or torn counts as absent. */
export function readCached<T>(path: string): T | undefined {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}

/** The names in a folder; none when there is no such folder. */
export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

/** Keeps the folder itself, which a sandbox may have mounted. */
export function emptyFolder(path: string, except?: string): void {
  ensureFolder(path);
  for (const name of readdirSync(path)) if (name !== except) remove(`${path}/${name}`);
}

/** Makes `path` a real folder, replacing a file or a symbolic link that stands there. */
export function ensureFolder(path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  remove(path);
  mkdirSync(path, { recursive: true });
}

/** Resolves the links in an absolute path whose last parts may be missing or out of reach. */
export function physical(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(physical(dirname(path)), basename(path));
  }
}

const LEAST_BYTES = 1 << 20;

/** The room on the disks of the state and cache folders. */
export function freeBytes(): { folder: string; bytes: number }[] {
  return [stateDir(), cacheDir()]
    .filter((path) => existsSync(path))
    .map((folder) => {
      const { blocks, bavail, bsize } = statfsSync(folder);
      // Some network file systems report no size at all.
      return { folder, bytes: blocks > 0 ? bavail * bsize : Number.POSITIVE_INFINITY };
    });
}

/** Throws if either is full. */
export function requireRoom(): void {
  const full = freeBytes().find(({ bytes }) => bytes < LEAST_BYTES);
  if (full) throw new DroverError(`The disk that holds ${full.folder} is full.`);
}

/** Whether a path matches one of some globs, or lies in a folder that does. */
export function matcher(patterns: readonly string[]): (path: string) => boolean {
  const bodies = patterns.map((pattern) => pattern.replace(/^\.?\/|\/$/g, ""));
  const globs = bodies.flatMap((body) => [new Bun.Glob(body), new Bun.Glob(`${body}/**`)]);
  return (path) => globs.some((glob) => glob.match(path));
}

export function isExecutable(path: string): boolean {
  const stats = existsSync(path) ? statSync(path) : undefined;
  return stats?.isFile() === true && (stats.mode & 0o111) !== 0;
}

/** Puts a link in the place of whatever is at `path`, unless that is the link already. */
export function linkTo(target: string, path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() && readlinkSync(path) === target) return;
  remove(path);
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}
