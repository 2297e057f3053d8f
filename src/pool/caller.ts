// A worker's line to the member whose job it has.
import { DroverError } from "../system/errors.ts";
import { newId } from "../system/hash.ts";
import { pause } from "../system/interrupt.ts";
import { ANSWER_MS, type Link } from "./link.ts";
import type { Call, Job, Question, Reply, Saying } from "./protocol.ts";
import { read, replySchema, Subject } from "./protocol.ts";

const RETRY_MS = 250;

export class Caller {
  private readonly attempt = newId();
  private readonly dropped = new AbortController();

  constructor(
    private readonly link: Link,
    private readonly job: Job,
    private readonly worker: Call["worker"],
  ) {}

  /** Fires once the job is no longer this worker's, or its member has gone. */
  get signal(): AbortSignal {
    return this.dropped.signal;
  }

  drop(): void {
    this.dropped.abort();
  }

  /** Throws if the member does not answer. */
  async tryOnce(says: Saying): Promise<Reply> {
    const { link, job, attempt, worker } = this;
    const call: Call = { job: job.id, attempt, worker, says };
    const subject = Subject.run(job.member, job.run);
    const answer = await link.connection.request(subject, JSON.stringify(call), { timeout: ANSWER_MS });
    return read(replySchema, answer) ?? { go: "stop" };
  }

  /** Goes on trying through an outage. Throws once the job has been dropped. */
  async say(says: Saying): Promise<Reply> {
    for (const since = performance.now(); ; await pause(RETRY_MS, this.signal)) {
      this.signal.throwIfAborted();
      const reply = await this.tryOnce(says).catch(() => undefined);
      if (reply && reply.go !== "stop") return reply;
      if (reply || performance.now() - since > this.link.lostAfterMs) this.drop();
    }
  }

  readonly ask = async (question: Question): Promise<ReadableStream<Uint8Array>> => {
    for (;;) {
      const { go, bundle, problem } = await this.say({ type: "ask", question });
      if (go === "later") continue;
      const found = bundle && (await (await this.link.bundles()).get(bundle));
      if (!found) throw new DroverError(`The commit did not arrive. ${problem ?? "The server has lost its bundle."}`);
      return found.data.pipeThrough(new TransformStream(), { signal: this.signal });
    }
  };
}
