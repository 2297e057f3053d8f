// Reads the logs of another process's run as they grow.
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import type { RunRow } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { logSections } from "./logs.ts";
import { outlineOf } from "./outline.ts";
import { asItStands } from "./recover.ts";

const POLL_MS = 100;

/** Whole lines of one log. */
export interface LogLines {
  title: string;
  text: string;
}

/** Held open, because a failed run's log is replaced by a masked copy of another length. */
export class Tail {
  private readonly file: number;
  private offset = 0;
  private rest: Buffer = Buffer.alloc(0);

  constructor(path: string) {
    // A running check can swap its log for a link or a pipe.
    this.file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  }

  /** The lines that are new. One that is unfinished waits, unless this is the end. */
  read(isEnd: boolean): string {
    const fresh = Buffer.allocUnsafe(Math.max(0, fstatSync(this.file).size - this.offset));
    const count = fresh.length > 0 ? readSync(this.file, fresh, 0, fresh.length, this.offset) : 0;
    if (count === 0 && !isEnd) return "";
    this.offset += count;
    const bytes = Buffer.concat([this.rest, fresh.subarray(0, count)]);
    const cut = isEnd ? bytes.length : bytes.lastIndexOf("\n") + 1;
    this.rest = bytes.subarray(cut);
    return bytes.toString("utf8", 0, cut);
  }

  close(): void {
    closeSync(this.file);
  }
}

/** From their beginning until the run has ended, or its process has died. */
export async function* followLogs(store: Store, run: RunRow, signal: AbortSignal): AsyncGenerator<LogLines> {
  const tails = new Map<string, Tail>();
  try {
    for (let isEnd = false; !isEnd; ) {
      isEnd = hasEnded(store, run);
      const outline = outlineOf(run.id);
      const sections = logSections(run.id, outline);
      for (const { title, path, index } of sections) {
        // It began after the outline was read, and has no name yet.
        if (index !== undefined && !outline.checks[index] && !isEnd) continue;
        const id = index === undefined ? path : `${path} ${outline.attempt}`;
        const text = tails.getOrInsertComputed(id, () => new Tail(path)).read(isEnd);
        if (text) yield { title, text };
      }
      if (!isEnd) await Bun.sleep(POLL_MS);
      signal.throwIfAborted();
    }
  } finally {
    for (const tail of tails.values()) tail.close();
  }
}

function hasEnded(store: Store, run: RunRow): boolean {
  return asItStands(store, run).result !== null;
}
