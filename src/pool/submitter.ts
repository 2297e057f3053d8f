// A run's side of the pool: it queues jobs, rings for workers, and answers those that take them.
import type { Msg, Subscription } from "@nats-io/transport-node";
import { messageOf } from "../system/errors.ts";
import { newId } from "../system/hash.ts";
import { onAbort, pause } from "../system/interrupt.ts";
import { ANSWER_MS, type Link } from "./link.ts";
import type { Call, Job, Order, Progress, Question, Reply, Report } from "./protocol.ts";
import { callSchema, queueOf, read, Subject, workerSchema } from "./protocol.ts";
import { type Mishap, Trip } from "./trip.ts";

const RING_MS = 1000;

export type Ending =
  { type: "reported"; worker: string; report: Report } | { type: "cancelled" } | { type: "unreachable" } | Mishap;

export interface Sending {
  order: Order;
  labels: string[];
  /** The keys of the outputs that it needs. */
  needs: string[];
  /** Whatever an earlier worker sent is void. */
  onTaken(worker: string): void;
  onProgress(progress: Progress, worker: string): void;
}

interface Sent extends Sending {
  job: Job;
  queue: string;
  trip: Trip;
  /** The link's epoch when the server took it. */
  queuedIn?: number;
  end(ending: Ending): void;
}

export class Submitter implements Disposable {
  private readonly run = newId();
  private readonly sent = new Map<string, Sent>();
  private readonly ringing = new Set<string>();
  private readonly closing = new AbortController();
  private readonly subscription: Subscription;
  private readonly stopping: Disposable;

  constructor(
    private readonly link: Link,
    /** Gives the name of a bundle. It is asked again until it has. */
    private readonly answer: (question: Question) => Promise<string>,
    private readonly signal: AbortSignal,
  ) {
    const callback = (error: Error | null, message: Msg): void => void (error || this.hear(message));
    this.subscription = link.connection.subscribe(Subject.run(link.member, this.run), { callback });
    this.stopping = onAbort(signal, () => this.cancel());
  }

  /** One that is frozen is none. */
  hasWorker(labels: string[]): Promise<boolean> {
    const asked = this.link.connection.request(Subject.ring(queueOf(labels)), "{}", { timeout: ANSWER_MS });
    return asked.then(
      () => true,
      () => false,
    );
  }

  send(sending: Sending): Promise<Ending> {
    if (this.signal.aborted) return Promise.resolve({ type: "cancelled" });
    const { promise, resolve } = Promise.withResolvers<Ending>();
    const job = { id: newId(), member: this.link.member, run: this.run, order: sending.order };
    const queue = queueOf(sending.labels);
    const end = (ending: Ending): void => {
      this.sent.delete(job.id);
      resolve(ending);
    };
    this.sent.set(job.id, { ...sending, job, queue, end, trip: new Trip(this.link.lostAfterMs, performance.now()) });
    if (!this.ringing.has(queue)) void this.keepRinging(queue);
    return promise;
  }

  [Symbol.dispose](): void {
    this.cancel();
    this.closing.abort();
    this.stopping[Symbol.dispose]();
    this.subscription.unsubscribe();
  }

  private pause(): Promise<undefined> {
    return pause(RING_MS, this.closing.signal);
  }

  private cancel(): void {
    if (this.sent.size > 0 && this.link.isUp) this.link.connection.publish(Subject.cancel, this.run);
    for (const { end } of this.sent.values()) end({ type: "cancelled" });
  }

  private async keepRinging(queue: string): Promise<void> {
    const { link } = this;
    const open = (): Sent[] => [...this.sent.values()].filter((one) => one.queue === queue);
    this.ringing.add(queue);
    // Jobs that are sent together share a ring.
    await Promise.resolve();
    for (let upAt = performance.now(); open().length > 0; ) {
      const [paused, startedAt] = [this.pause(), performance.now()];
      const waiting = open().filter(({ trip }) => !trip.isHeld(startedAt));
      const workers = link.isUp ? await this.ring(queue, open(), waiting).catch(() => []) : [];
      await paused;
      const isUp = await link.answers();
      const now = performance.now();
      // A laptop that has slept has heard nobody.
      const wasAway = !isUp || now - startedAt > link.lostAfterMs + ANSWER_MS;
      if (isUp) upAt = now;
      else if (link.connection.isClosed() || now - upAt > link.lostAfterMs)
        for (const { end } of open()) end({ type: "unreachable" });
      if (wasAway) for (const { trip } of open()) trip.excuse(now);
      else
        for (const { trip, end } of waiting) {
          const mishap = trip.mishap(workers, now);
          if (mishap) end(mishap);
        }
    }
    this.ringing.delete(queue);
  }

  /** Queues what the server may lack, and returns the ids of the workers that listen. A second copy does no harm. */
  private async ring(queue: string, open: Sent[], waiting: Sent[]): Promise<string[]> {
    const { connection, jetstream, epoch } = this.link;
    const unqueued = open.filter(({ queuedIn }) => queuedIn !== epoch);
    await Promise.allSettled(
      unqueued.map(async (one) => {
        await jetstream.publish(Subject.job(queue), JSON.stringify(one.job));
        one.queuedIn = epoch;
      }),
    );
    if (waiting.length === 0) return [];
    const ring = JSON.stringify({ needs: [...new Set(waiting.flatMap(({ needs }) => needs))] });
    const answers = await connection.requestMany(Subject.ring(queue), ring, { strategy: "timer", maxWait: RING_MS });
    const workers = (await Array.fromAsync(answers)).flatMap((answer) => read(workerSchema, answer)?.id ?? []);
    // A job that can't be queued has no worker.
    return waiting.some(({ queuedIn }) => queuedIn !== undefined) ? workers : [];
  }

  private async hear(message: Msg): Promise<void> {
    const call = read(callSchema, message);
    const sent = call && this.sent.get(call.job);
    const reply = call && sent ? await this.replyTo(call, sent).catch(failed) : { go: "stop" };
    if (this.link.isUp) message.respond(JSON.stringify(reply));
  }

  private async replyTo(call: Call, sent: Sent): Promise<Reply> {
    const { says, worker } = call;
    const { trip } = sent;
    const now = performance.now();
    if (says.type === "take") {
      const go = trip.take(call, now);
      if (go === "on") sent.onTaken(worker.name);
      return { go };
    }
    if (!trip.hears(call, now)) return { go: "stop" };
    if (says.type === "ask") {
      const bundle = await Promise.race([this.answer(says.question), this.pause()]);
      return bundle ? { go: "on", bundle } : { go: "later" };
    }
    if (says.type === "end") sent.end({ type: "reported", worker: worker.name, report: says.report });
    if (says.type === "decline") trip.release(says.why);
    if (says.type === "leave") trip.release();
    if (says.type === "news" && trip.isNews(says.number))
      for (const progress of says.progress) sent.onProgress(progress, worker.name);
    return { go: "on" };
  }
}

function failed(error: unknown): Reply {
  return { go: "on", problem: messageOf(error) };
}
