// Who has a job, as the member who sent it sees that. Only the holder is heard, so no result counts twice.
import type { Call, Reply } from "./protocol.ts";

export const MOST_LOSSES = 3;
/** Of the time after which the server hands a job out again, so that whoever gets it then may take it. */
const SILENCE = 0.7;

export type Mishap =
  /** It was with each of these when it fell silent. */
  { type: "lost"; workers: string[] } | { type: "declined"; reasons: string[] } | { type: "no-worker" };

interface Holder extends Pick<Call, "attempt" | "worker"> {
  heardAt: number;
  lastNews: number;
}

export class Trip {
  private holder: Holder | undefined;
  private readonly lost: string[] = [];
  /** By worker. */
  private readonly declined = new Map<string, string>();

  constructor(
    private readonly lostAfterMs: number,
    /** When there was last a worker that could take it. */
    private hopedAt: number,
  ) {}

  take({ attempt, worker }: Call, now: number): Reply["go"] {
    if (this.holder?.attempt === attempt) return "on";
    const isLastChance = this.holder && this.lost.length + 1 >= MOST_LOSSES;
    if (this.isHeld(now) || isLastChance || this.declined.has(worker.id)) return "later";
    if (this.holder) this.lost.push(this.holder.worker.name);
    this.holder = { attempt, worker, heardAt: now, lastNews: -1 };
    return "on";
  }

  /** Whether the call is from its holder. One that was silent still is, until another has taken over. */
  hears({ attempt }: Call, now: number): boolean {
    if (this.holder?.attempt !== attempt) return false;
    this.holder.heardAt = this.hopedAt = now;
    return true;
  }

  /** Whether this is the first time that the holder has sent it. */
  isNews(number: number): boolean {
    if (!this.holder || number <= this.holder.lastNews) return false;
    this.holder.lastNews = number;
    return true;
  }

  /** With a reason, that worker does not get it again. */
  release(why?: string): void {
    if (this.holder && why) this.declined.set(this.holder.worker.id, `${this.holder.worker.name}: ${why}`);
    this.holder = undefined;
  }

  /** The silence was this machine's own. */
  excuse(now: number): void {
    this.hopedAt = now;
    if (this.holder) this.holder.heardAt = now;
  }

  isHeld(now: number): boolean {
    return this.holder !== undefined && now - this.holder.heardAt < this.lostAfterMs * SILENCE;
  }

  /** Why it is no use waiting, given the ids of the workers that answer its queue's ring. */
  mishap(workers: string[], now: number): Mishap | undefined {
    const lost = [...this.lost, ...(this.holder ? [this.holder.worker.name] : [])];
    if (this.isHeld(now)) return undefined;
    if (lost.length >= MOST_LOSSES) return { type: "lost", workers: lost };
    if (workers.some((id) => !this.declined.has(id))) this.hopedAt = now;
    else if (workers.length > 0 && !this.holder) return { type: "declined", reasons: [...this.declined.values()] };
    if (now - this.hopedAt < this.lostAfterMs) return undefined;
    return lost.length > 0 ? { type: "lost", workers: lost } : { type: "no-worker" };
  }
}
