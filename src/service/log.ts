import {
  appendFileSync,
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  statSync,
  truncateSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { mask } from "../config/mask.ts";
import { readText } from "../system/files.ts";
import { stateDir } from "../system/paths.ts";
import { printable } from "../system/text.ts";

const MOST_BYTES = 1 << 20;
const MOST_PER_ENTRY = 8000;

/** What the system's service manager can keep running. */
export type Daemon = "service" | "worker";

export function logPath(daemon: Daemon = "service"): string {
  return join(stateDir(), "service", `${daemon}.log`);
}

/** Where launchd, which has no journal, puts what a crash prints. */
export function stderrPath(): string {
  return join(stateDir(), "service", "stderr.log");
}

export function safeText(text: string): string {
  return printable(mask(text)).slice(0, MOST_PER_ENTRY);
}

export function localTime(time: number): string {
  const offset = new Date(time).getTimezoneOffset() * 60_000;
  return new Date(time - offset).toISOString().slice(0, 19).replace("T", " ");
}

/** Prints an entry and adds it to the log, which is two files of a megabyte at most. */
export function log(text: string, daemon: Daemon = "service"): void {
  const path = logPath(daemon);
  try {
    const entry = `${localTime(Date.now())} ${safeText(text).replaceAll("\n", "\n  ")}`;
    console.log("%s", entry);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    if (Bun.file(path).size + Buffer.byteLength(entry) >= MOST_BYTES) renameSync(path, `${path}.1`);
    appendFileSync(path, `${entry}\n`, { mode: 0o600 });
  } catch (error) {
    // A full disk must not end the service.
    console.error(`Could not write ${path}: ${(error as NodeJS.ErrnoException).code}`);
  }
}

export function trimStderr(): void {
  if (Bun.file(stderrPath()).size > MOST_BYTES) truncateSync(stderrPath());
}

/** Reads the log from its oldest entry on, across rotations. */
export class LogReader implements Disposable {
  private file: number | undefined;
  private older: string;

  constructor(private readonly path: string) {
    this.older = readText(`${path}.1`) ?? "";
  }

  /** What has been added since the last call. */
  read(): string {
    let text = this.older;
    this.older = "";
    if (this.file !== undefined) {
      // Asked first, so that nothing can be added to the old file after it has been read.
      const rotated = statSync(this.path, { throwIfNoEntry: false })?.ino !== fstatSync(this.file).ino;
      text += readFileSync(this.file, "utf8");
      if (!rotated) return text;
      this[Symbol.dispose]();
    }
    if (!existsSync(this.path)) return text;
    this.file = openSync(this.path, "r");
    return text + readFileSync(this.file, "utf8");
  }

  [Symbol.dispose](): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }
}
