// Copies outputs byte for byte, unless they would only work where they were made.
import {
  chmodSync,
  closeSync,
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  readSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isInside } from "../../system/paths.ts";
import { statOf } from "../../system/user-paths.ts";
import type { Shared } from "./shelf.ts";

/** npm leaves one for each command. It tells where that ran, and nothing goes by it. */
const LOG_IN_SCRATCH_HOME = /^jobs\/[^/]+\/scratch\/home\/.*\.log$/;
const CHUNK = Buffer.allocUnsafeSlow(1 << 20);

/** Each is valid until the next. The owner's run may be watching the file, and must not take this for a read. */
function* chunksOf(path: string): Generator<Buffer> {
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | (constants.O_NOATIME ?? 0));
  try {
    for (let size = readSync(file, CHUNK); size > 0; size = readSync(file, CHUNK)) yield CHUNK.subarray(0, size);
  } finally {
    closeSync(file);
  }
}

export function hashOfFile(path: string): string {
  const hasher = new Bun.CryptoHasher("sha256");
  for (const chunk of chunksOf(path)) hasher.update(chunk);
  return hasher.digest("base64");
}

export class ExactCopy {
  /** Something in the outputs names the workspace, or leads out of the job's folders. */
  metItsPlace = false;
  /** Every path of the workspace has it, however it is escaped or made relative. */
  private readonly name: Buffer;
  private readonly bornMs: number;
  private readonly now = new Date();
  private readonly folders: { target: string; mode: number }[] = [];
  private canClone = true;

  constructor(
    private readonly workspace: string,
    private readonly shared: Shared,
  ) {
    this.name = Buffer.from(basename(dirname(workspace)));
    this.bornMs = statOf(workspace)?.birthtimeMs ?? 0;
  }

  readonly copy = (source: string, target: string, path: string): boolean => {
    const stats = lstatSync(source);
    if (stats.isDirectory()) {
      mkdirSync(target);
      this.folders.push({ target, mode: stats.mode });
      return true;
    }
    if (!stats.isFile() && !stats.isSymbolicLink()) return false;
    const isCopied = stats.isFile() ? this.copyFile(source, target, path) : this.copyLink(source, target, path);
    this.metItsPlace ||= !isCopied;
    if (!isCopied || !stats.isFile()) return isCopied;
    const hash = this.shared.hashes[path];
    if (hash && hash !== hashOfFile(target)) return false;
    chmodSync(target, stats.mode & 0o777);
    // A build tool's cache here may be newer than the original, and must not take the copy for what it has seen.
    utimesSync(target, this.now, stats.mtimeMs < this.bornMs ? stats.mtime : this.now);
    return true;
  };

  /** Last, since one may be read-only. */
  finishFolders(): void {
    for (const { target, mode } of this.folders.toReversed()) {
      utimesSync(target, this.now, this.now);
      chmodSync(target, mode & 0o7777);
    }
  }

  private copyLink(source: string, target: string, path: string): boolean {
    const link = readlinkSync(source);
    const leadsTo = resolve(this.workspace, dirname(path), link);
    const staysIn = this.shared.folders.some((folder) => isInside(leadsTo, join(this.workspace, folder)));
    // A program out there is a toolchain's. A folder may be one that a tool keeps for this checkout.
    if (link.includes(this.name.toString()) || !(staysIn || (link.startsWith("/") && statOf(leadsTo)?.isFile())))
      return false;
    symlinkSync(link, target);
    return true;
  }

  private copyFile(source: string, target: string, path: string): boolean {
    const isCloned = this.clone(source, target);
    const file = isCloned ? undefined : openSync(target, "w", 0o600);
    using _file = { [Symbol.dispose]: () => file === undefined || closeSync(file) };
    const overlap = this.name.length - 1;
    let tail: Buffer = Buffer.alloc(0);
    for (const chunk of chunksOf(isCloned ? target : source)) {
      const seam = Buffer.concat([tail, chunk.subarray(0, overlap)]);
      if ((chunk.includes(this.name) || seam.includes(this.name)) && !LOG_IN_SCRATCH_HOME.test(path)) return false;
      tail = Buffer.from(chunk.subarray(-overlap));
      if (file !== undefined) writeFileSync(file, chunk);
    }
    return true;
  }

  private clone(source: string, target: string): boolean {
    try {
      if (this.canClone) copyFileSync(source, target, constants.COPYFILE_FICLONE_FORCE);
    } catch {
      // The file system has no reflinks.
      this.canClone = false;
    }
    return this.canClone;
  }
}
