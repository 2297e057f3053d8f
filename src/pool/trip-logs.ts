// A worker's logs, put where a local run has its own. A check may go along with several jobs, and has one log.
import { appendFileSync, existsSync, linkSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { stepLogsIn } from "../run/logs.ts";
import { namesIn, remove } from "../system/files.ts";
import { newId } from "../system/hash.ts";

export class TripLogs implements Disposable {
  /** Checks that run here can write to the other folder, so nothing is ever opened there. */
  private readonly own: string;
  private readonly steps: string;
  private readonly shown = new Set<string>();

  constructor(
    logDir: string,
    /** Whether the log is this machine's to write. */
    private readonly isLocal: (file: string) => boolean,
  ) {
    this.own = join(logDir, `trip-${newId()}`);
    this.steps = stepLogsIn(logDir);
  }

  write(file: string, text: string): void {
    for (const folder of [this.own, this.steps]) mkdirSync(folder, { recursive: true });
    appendFileSync(join(this.own, file), text);
    if (this.isLocal(file) || existsSync(join(this.steps, file))) return;
    linkSync(join(this.own, file), join(this.steps, file));
    this.shown.add(file);
  }

  /** For another worker's attempt. */
  clear(): void {
    for (const file of this.shown) remove(join(this.steps, file));
    this.shown.clear();
    remove(this.own);
  }

  /** Puts these logs in the place of any other machine's, with those of the setups and services. */
  prevail(indexes: number[]): void {
    const isMeant = (file: string): boolean => !/^\d/.test(file) || indexes.includes(Number.parseInt(file, 10));
    for (const file of namesIn(this.own).filter(isMeant)) renameSync(join(this.own, file), join(this.steps, file));
  }

  [Symbol.dispose](): void {
    remove(this.own);
  }
}
