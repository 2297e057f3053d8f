// Which live processes are at work on what. Each holds a lock of its own, so asking never gets in a worker's way.
import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { namesIn, remove } from "./files.ts";
import { digest, newId } from "./hash.ts";
import { lockPath, tryLock } from "./lock.ts";

/** The keys of the service, and of any process that sweeps. A pull request's and a task's are those of their cards. */
export const SERVICE = "service";
export const SWEEP = "sweep";

const folder = (): string => lockPath("at-work");
const nameOf = (key: string): string => digest(key).slice(0, 16);

/** Shows this process at work on `key`, until it is disposed of or the process dies. */
export function attend(key: string): Disposable {
  const path = join(folder(), `${nameOf(key)}.${newId()}`);
  // Locked under another name first, or a reader could take it for a dead process's.
  const draft = lockPath(`at-work-${newId()}`);
  const lock = tryLock(draft);
  mkdirSync(folder(), { recursive: true });
  renameSync(draft, path);
  return {
    [Symbol.dispose](): void {
      remove(path);
      lock?.[Symbol.dispose]();
    },
  };
}

/** Who was at work at one moment. */
export class Presence {
  private readonly names = new Set<string>();

  constructor() {
    for (const name of namesIn(folder())) {
      using unheld = tryLock(join(folder(), name));
      if (unheld) remove(join(folder(), name));
      else this.names.add(name.slice(0, name.indexOf(".")));
    }
  }

  has(key: string): boolean {
    return this.names.size > 0 && this.names.has(nameOf(key));
  }

  /** Changes when work starts or stops. */
  get version(): string {
    return [...this.names].sort().join();
  }
}
