import type { ServerContext } from "@modelcontextprotocol/server";
import type { OpEvent } from "../ops/context.ts";
import { mask } from "../ops/for-agent.ts";
import type { ReviewOpEvent } from "../ops/review.ts";
import { oneLine, plural, sentence } from "../system/text.ts";

/** Some clients give up on a call that has been silent for a while. */
const REPEAT_MS = 10_000;

/** Tells a client that has asked for it how a call is going. */
export class Progress {
  private readonly timer: Timer;
  private count = 0;
  private message = "Starting";
  private checks: string[] = [];

  constructor(private request: ServerContext["mcpReq"] | undefined) {
    this.timer = setInterval(() => this.send(), REPEAT_MS);
  }

  tell(event: OpEvent | ReviewOpEvent): void {
    const words = this.wordsFor(event);
    if (words === undefined) return;
    this.message = words;
    this.send();
  }

  [Symbol.dispose](): void {
    clearInterval(this.timer);
    this.request = undefined;
  }

  private send(): void {
    const progressToken = this.request?._meta?.progressToken;
    if (progressToken === undefined || this.request?.signal.aborted) return;
    const params = { progressToken, progress: ++this.count, message: oneLine(mask(this.message), 200) };
    // The client may have gone, which the call hears of by its signal.
    this.request?.notify({ method: "notifications/progress", params }).catch(() => {});
  }

  private wordsFor(event: OpEvent | ReviewOpEvent): string | undefined {
    if (event.type === "progress") return event.text;
    if (event.type === "review-planned") return `Reviewing ${event.plan.what}`;
    if (event.type === "judging") return `${sentence(event.event.role)}: ${event.event.type}`;
    if (event.type !== "check") return undefined;
    const step = event.event;
    if (step.type === "planned") {
      this.checks = step.names;
      return `Planned ${plural(step.names.length, "check")}`;
    }
    if (step.type === "notice") return step.text;
    if (!("index" in step)) return undefined;
    return `${this.checks[step.index]}: ${step.type === "finished" ? step.result.outcome : step.type}`;
  }
}
