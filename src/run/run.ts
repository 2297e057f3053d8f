import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { outsideAnyRepository } from "../git/git.ts";
import type { Delivery, Publisher } from "../repo/publish.ts";
import type { Repo } from "../repo/repo.ts";
import { findRun, insertRun, type RunKind, saveResult } from "../store/runs.ts";
import { destinationsOf, type Status, setStatus } from "../store/statuses.ts";
import { remove } from "../system/files.ts";
import { newId } from "../system/hash.ts";
import { waitForLock } from "../system/lock.ts";
import { markerVariable } from "../system/processes.ts";
import { Watchdog } from "../system/watchdog.ts";
import { backgroundCommand, startInBackground } from "./background.ts";
import { Landmarks } from "./landmarks.ts";
import { logDirOf } from "./logs.ts";
import { tidyUp } from "./prune.ts";
import { markInterrupted, recoverDeadRuns, runLockPath } from "./recover.ts";

const SILENCE_MS = 2000;

type Shown = Pick<Status, "context" | "state" | "description">;

/**
 * Work on one commit that starts processes and may show a status. If this process is killed, its watchdog ends those
 * processes and turns `pending` into `error`.
 */
export class Run {
  readonly logDir: string;
  /** The environment variable by which its processes are found. */
  readonly marker: string;
  readonly watchdog: Watchdog;
  readonly landmarks: Landmarks;
  private readonly wasPosted: boolean;
  private pending: Promise<Delivery> | undefined;
  private shown: { publisher: Publisher; status: Shown } | undefined;

  private constructor(
    readonly id: string,
    private readonly kind: RunKind,
    private readonly repo: Repo,
    private readonly sha: string,
    private readonly alive: Disposable,
  ) {
    this.wasPosted = destinationsOf(repo.store, sha).some(Boolean);
    this.landmarks = new Landmarks(repo.store, `${markerVariable(id)}=`);
    this.logDir = logDirOf(id);
    this.marker = markerVariable(id);
    this.watchdog = new Watchdog(backgroundCommand("recover", id), outsideAnyRepository());
  }

  static async start(kind: RunKind, repo: Repo, sha: string): Promise<Run> {
    await recoverDeadRuns(repo.store);
    const id = newId();
    using onFailure = new DisposableStack();
    const run = onFailure.use(new Run(id, kind, repo, sha, await waitForLock(runLockPath(id))));
    insertRun(id, kind, repo, sha);
    mkdirSync(run.logDir, { recursive: true });
    run.landmarks.add(run.logDir, dirname(runLockPath(id)));
    run.landmarks.addMirror(repo.clone);
    onFailure.move();
    return run;
  }

  /** Posts `pending` without waiting for the forge. */
  showPending(publisher: Publisher, context: string, description: string): void {
    this.shown = { publisher, status: { context, state: "pending", description } };
    this.show(this.shown.status);
    this.pending = publisher.publish(this.sha);
    this.pending.catch(() => {});
  }

  /** Stores the result, and with it the status that the commit is owed. */
  finish(result: unknown, status?: Shown): void {
    this.repo.store.transaction(() => {
      this.restore();
      saveResult(this.repo.store, this.id, result);
      if (status) this.show(status);
    });
  }

  /** Posts the stored status. After an outage, a poster goes on trying, so that the forge is not left at `pending` or an older result. */
  async deliver(publisher: Publisher): Promise<Delivery> {
    const waitedFrom = performance.now();
    const pending = await this.pending;
    // A forge that has just let `pending` time out is not waited for twice.
    const silent =
      pending?.posted === false && pending.failure === "unreachable" && performance.now() - waitedFrom > SILENCE_MS;
    const delivery = silent ? pending : await publisher.publish(this.sha);
    const mayMislead = silent || pending?.posted || this.wasPosted;
    if (mayMislead && !delivery.posted && ["unreachable", "unavailable"].includes(delivery.failure)) this.postLater();
    return delivery;
  }

  [Symbol.dispose](): void {
    // Freed even if the store cannot be written, so that a later run can record this one as interrupted.
    using _alive = this.alive;
    using _landmarks = this.landmarks;
    if (this.shown) this.restore();
    const row = findRun(this.repo.store, this.id);
    if (row?.result === null) {
      markInterrupted(this.repo.store, row);
      if (this.pending) this.postLater();
    }
    this.watchdog.dismiss();
    remove(runLockPath(this.id));
    tidyUp(this.repo.store, this.id);
  }

  /** A store that has been deleted knows nothing of this run, or of the `pending` that the forge shows. */
  private restore(): void {
    if (findRun(this.repo.store, this.id)) return;
    insertRun(this.id, this.kind, this.repo, this.sha);
    if (this.shown) this.show(this.shown.status);
  }

  private show({ context, state, description }: Shown): void {
    setStatus(
      this.repo.store,
      { repo: this.repo.id, clone: this.repo.clone.commonDir },
      { sha: this.sha, run: this.id, context, state, description },
    );
  }

  private postLater(): void {
    const { commonDir } = this.repo.clone;
    // Another process would find the forge through the mirror, which may have been deleted.
    if (existsSync(join(commonDir, "HEAD"))) startInBackground("post", commonDir, this.sha);
    else this.shown?.publisher.publish(this.sha).catch(() => {});
  }
}
