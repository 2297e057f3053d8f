// The queues that a worker takes jobs from. JetStream keeps them, and hands out again what is not acknowledged.
import type { Msg } from "@nats-io/transport-node";
import { DAY_MS } from "../system/time.ts";
import { ANSWER_MS, type Link } from "./link.ts";
import { AckPolicy, createInbox, nanos } from "./nats.ts";
import { JOBS, queueOf, Subject } from "./protocol.ts";

/** A worker listens for each set of its labels. */
export const MOST_LABELS = 10;

export function setsOf([first, ...rest]: string[]): string[][] {
  return first === undefined ? [[]] : setsOf(rest).flatMap((set) => [set, [first, ...set]]);
}

/** A job as the server has handed it out. */
export class Delivery {
  constructor(
    private readonly link: Link,
    readonly message: Msg,
  ) {}

  done(): void {
    this.tell("+ACK");
  }

  stillAtWork(): void {
    this.tell("+WPI");
  }

  giveBack(delayMs: number): void {
    this.tell(`-NAK ${JSON.stringify({ delay: nanos(delayMs) })}`);
  }

  private tell(word: string): void {
    if (this.link.isUp) this.message.respond(word);
  }
}

export class JobQueue {
  readonly name: string;
  /** It has turned down one of this queue's jobs, so until then others may look first. */
  shunnedUntil = 0;
  private madeIn: number | undefined;

  constructor(
    readonly link: Link,
    private readonly labels: string[],
  ) {
    this.name = queueOf(labels);
  }

  get isInUse(): boolean {
    return this.link.isUp && this.madeIn === this.link.epoch;
  }

  /** It does not wait for one: a worker that waited on several queues would get more jobs than it has room for. */
  async next(): Promise<Delivery | undefined> {
    const { link, name } = this;
    try {
      await this.make();
      const options = { timeout: ANSWER_MS, noMux: true, reply: createInbox() };
      const subject = `$JS.API.CONSUMER.MSG.NEXT.${JOBS}.${name}`;
      const message = await link.connection.request(subject, '{"batch":1,"no_wait":true}', options);
      return message.headers?.code ? undefined : new Delivery(link, message);
    } catch (error) {
      this.madeIn = undefined;
      throw error;
    }
  }

  private async make(): Promise<void> {
    const { link, name, labels } = this;
    const { epoch } = link;
    if (this.madeIn === epoch) return;
    const { consumers } = await link.jetstream.jetstreamManager();
    const config = {
      durable_name: name,
      description: labels.toSorted().join(" "),
      filter_subject: Subject.job(name),
      ack_policy: AckPolicy.Explicit,
      ack_wait: nanos(link.lostAfterMs),
      max_ack_pending: -1,
      inactive_threshold: nanos(7 * DAY_MS),
    };
    // Another worker may have made it with other settings.
    await consumers.info(JOBS, name).catch(async () => {
      await link.setUp();
      await consumers.add(JOBS, config);
    });
    this.madeIn = epoch;
  }
}
