// Sends a job's progress and logs to its member as they come. Having sent nothing for a while, it says so.
import { basename, dirname } from "node:path";
import { type Holder, maskedLog } from "../config/mask.ts";
import { withoutOwnFolders } from "../repo/report/publishable.ts";
import { Tail } from "../run/follow.ts";
import { logDirOf, logSections, stepLogsIn } from "../run/logs.ts";
import { pause } from "../system/interrupt.ts";
import type { Caller } from "./caller.ts";
import type { Progress, Saying } from "./protocol.ts";

const POLL_MS = 150;
const QUIET_MS = 500;
/** Escaped as JSON, that stays under a server's usual limit of 1 MB for a message. */
const MOST_CHARACTERS = 100_000;

export class News implements AsyncDisposable {
  private readonly unsent: Progress[] = [];
  private readonly tails = new Map<string, Tail>();
  private readonly ending = new AbortController();
  private readonly sending: Promise<void>;
  private followed: { runId: string; holder: Holder } | undefined;
  private number = 0;
  private sentAt = performance.now();

  constructor(private readonly caller: Caller) {
    // Logs that can't be read or sent leave the job to another worker.
    this.sending = this.keepSending().catch(() => caller.drop());
  }

  follow(runId: string, holder: Holder): void {
    this.followed = { runId, holder };
  }

  add(progress: Progress): void {
    this.unsent.push(progress);
  }

  /** Sends the rest. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.ending.abort();
    await this.sending;
    for (const tail of this.tails.values()) tail.close();
  }

  private async keepSending(): Promise<void> {
    for (let isEnd = false; !isEnd; ) {
      await pause(POLL_MS, this.ending.signal);
      isEnd = this.ending.signal.aborted;
      await this.readLogs(isEnd);
      if (this.unsent.length === 0 && performance.now() - this.sentAt > QUIET_MS) await this.send({ type: "here" });
      while (this.unsent.length > 0) {
        const firstLog = this.unsent.findIndex(({ type }) => type === "log");
        const progress = this.unsent.splice(0, firstLog + 1 || this.unsent.length);
        await this.send({ type: "news", number: this.number++, progress });
      }
    }
  }

  private async send(says: Saying): Promise<void> {
    await this.caller.say(says);
    this.sentAt = performance.now();
  }

  /** Only this machine knows its secrets and its folders, so they are taken out here. */
  private async readLogs(isEnd: boolean): Promise<void> {
    if (!this.followed) return;
    const { runId, holder } = this.followed;
    for (const { path } of logSections(runId, undefined)) {
      const lines = this.tails.getOrInsertComputed(path, () => new Tail(path)).read(isEnd);
      if (!lines) continue;
      const text = withoutOwnFolders((await maskedLog(lines, holder)) ?? lines);
      const file = dirname(path) === stepLogsIn(logDirOf(runId)) ? basename(path) : "setup.log";
      for (const [piece] of text.matchAll(new RegExp(`.{1,${MOST_CHARACTERS}}`, "gsu")))
        this.add({ type: "log", file, text: piece });
    }
  }
}
