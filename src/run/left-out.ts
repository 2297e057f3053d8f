// Tells what a check of HEAD leaves out, beside that check and without holding it up.
import { statSync } from "node:fs";
import { join } from "node:path";
import type { Clone } from "../git/clone.ts";
import { pathOf, readStatus, type WorktreeStatus } from "../git/uncommitted.ts";
import { remove } from "../system/files.ts";
import { newId } from "../system/hash.ts";
import { after } from "../system/interrupt.ts";
import { cacheDir } from "../system/paths.ts";

/** The first uncommitted paths, or "unknown" where git did not answer in time. */
export type LeftOut = string[] | "unknown";

const MOST_NAMED = 100;
/** About 15,000 files. Git takes longer over more of them than a run that reuses everything takes in all. */
const LARGE_INDEX_BYTES = 1_500_000;
/** In a large worktree the look starts late and gets only idle time, and nobody waits for it. */
const LARGE = { startMs: 150, waitMs: 0, lowPriority: true };
const SMALL = { startMs: 0, waitMs: 2000, lowPriority: false };

export class LookAtWorktree implements Disposable {
  private readonly stopper = new AbortController();
  private readonly lfsDir = join(cacheDir(), `lfs-${newId()}`);
  private readonly status = Promise.withResolvers<WorktreeStatus | undefined>();
  private readonly pace: typeof SMALL;
  private readonly start: Disposable | undefined;

  constructor({ gitDir }: Clone, dir: string) {
    const bytes = statSync(join(gitDir, "index"), { throwIfNoEntry: false })?.size ?? 0;
    this.pace = bytes > LARGE_INDEX_BYTES ? LARGE : SMALL;
    const options = { signal: this.stopper.signal, lowPriority: this.pace.lowPriority };
    const look = (): void =>
      void readStatus({ dir, gitDir, lfsDir: this.lfsDir }, "normal", options).then(this.status.resolve, () =>
        this.giveUp(),
      );
    if (this.pace.startMs > 0) this.start = after(this.pace.startMs, look);
    else look();
  }

  /** Nothing if there is nothing uncommitted. */
  async leftOut(): Promise<LeftOut | undefined> {
    using _limit = after(this.pace.waitMs, () => this.giveUp());
    const status = await this.status.promise;
    if (!status) return "unknown";
    const { changes } = status;
    return changes.length > 0 ? [...new Set(changes.slice(0, MOST_NAMED).map(pathOf))] : undefined;
  }

  [Symbol.dispose](): void {
    this.start?.[Symbol.dispose]();
    this.stopper.abort();
    remove(this.lfsDir);
  }

  private giveUp(): void {
    this.status.resolve(undefined);
  }
}
