import * as v from "valibot";
import { followPull } from "../ops/babysit.ts";
import type { OpContext } from "../ops/context.ts";
import { noteRead } from "../ops/dashboard/read.ts";
import { pullOnCard } from "../ops/dashboard/subject.ts";
import type { PageReply, PageRequest } from "../ops/dashboard/types.ts";
import { cancelMerge, merge } from "../ops/merge.ts";
import { settleItem } from "../ops/settle/settle.ts";
import { wordSchema } from "../ops/settle/word.ts";
import { readItem } from "../ops/status.ts";
import * as tasks from "../ops/tasks.ts";
import type { Refusal } from "../pull/merge/approve.ts";
import type { TaskSummary } from "../status/tasks.ts";
import { DroverError, messageOf, unreachableCase } from "../system/errors.ts";
import { attend } from "../system/presence.ts";
import { WorkQueue } from "../system/work-queue.ts";
import type { WorkflowName } from "../task/workflows.ts";

export const commitId = v.pipe(v.string(), v.regex(/^[0-9a-f]{40,64}$/, "expected a commit's whole id"));
const task = v.pipe(v.number(), v.integer());
const comparedWith = { base: v.optional(v.string()), since: v.optional(commitId) };

export const requestSchema: v.GenericSchema<unknown, PageRequest> = v.variant("do", [
  v.object({ do: v.literal("inbox"), ...wordSchema.entries }),
  v.object({ do: v.literal("new"), repo: v.string(), workflow: v.string(), text: v.string() }),
  v.object({ do: v.literal("say"), task, text: v.string() }),
  v.object({
    do: v.literal("advance"),
    task,
    from: v.string(),
    plan: v.optional(v.number()),
    sha: v.optional(commitId),
    ...comparedWith,
  }),
  v.object({ do: v.picklist(["back", "drop", "resume"]), task }),
  v.object({
    do: v.literal("merge"),
    key: v.string(),
    sha: commitId,
    ...comparedWith,
    gate: v.optional(v.string()),
    stack: v.optional(v.boolean()),
  }),
  v.object({ do: v.picklist(["withdraw", "follow"]), key: v.string() }),
  v.object({ do: v.literal("read"), key: v.string(), sha: commitId }),
]);

const MOST_AT_ONCE = 16;

function refuse({ why, difference }: Refusal): never {
  const what = difference && !difference.whole ? "there is a newer commit" : why;
  throw new DroverError(
    `Nothing was approved: ${what}.${difference?.whole ? " Reload the page to see the new diff." : ""}`,
  );
}

/** Turns a click into the operation that the command line would call, and drives the result for as long as it runs. */
export class Actions {
  /** By card: why the work that a click began has stopped. */
  readonly faults = new Map<string, { message: string; at: number }>();
  readonly queue: WorkQueue;
  private readonly due = new Map<string, () => Promise<unknown>>();

  constructor(private readonly context: OpContext) {
    this.queue = new WorkQueue(context.interrupt().stop);
    this.queue.limit = MOST_AT_ONCE;
  }

  async perform(request: PageRequest): Promise<PageReply> {
    const { context } = this;
    switch (request.do) {
      case "inbox":
        return this.settle(request);
      case "new": {
        const { repo, workflow, text } = request;
        const started = await tasks.newTask(context, {
          repo,
          workflow: workflow as WorkflowName,
          request: text,
          drive: "no",
        });
        const { id } = this.goOn(started);
        return { message: `Started task ${id}.`, key: `task:${id}` };
      }
      case "merge":
        return this.merge(request);
      case "follow":
        this.follow(request.key);
        return { message: "drover goes on with it while the dashboard runs." };
      case "read":
        await noteRead(context, request.key, request.sha);
        return { message: "" };
      case "withdraw": {
        const cancelled = await cancelMerge(context, pullOnCard(context, request.key));
        const stays = cancelled.some(({ state }) => state !== "open");
        return { message: cancelled.map(({ reason }) => reason).join(" "), stays };
      }
      case "drop": {
        const result = await tasks.dropTask(context, { id: request.task });
        return { message: `Dropped. ${result.outcome === "dropped" ? result.message : ""}` };
      }
      case "say":
      case "advance":
      case "back":
      case "resume": {
        const { id, state } = this.goOn(await this.steer(request));
        return { message: `Task ${id} is in ${state}.` };
      }
      default:
        return unreachableCase(request);
    }
  }

  private async steer(request: Extract<PageRequest, { task: number }>): Promise<tasks.WouldDo | tasks.Stepped> {
    const { context } = this;
    const input = { id: request.task, drive: "no" } as const;
    if (request.do === "say") return tasks.sayToTask(context, { ...input, text: request.text });
    if (request.do === "back") return tasks.returnTask(context, input);
    if (request.do !== "advance") return tasks.resumeTask(context, input);
    const { sha, base, since, from: state, plan } = request;
    const result = await tasks.approveTask(context, { ...input, sha, base, since, shown: { state, plan } });
    return result.outcome === "refused" ? refuse(result.refusal) : result;
  }

  private goOn(result: tasks.WouldDo | tasks.Stepped): TaskSummary {
    if (result.outcome === "would") throw new Error("The page asks for no dry run.");
    this.drive(result.report.row.id);
    return result.report.row;
  }

  private async settle(request: Extract<PageRequest, { do: "inbox" }>): Promise<PageReply> {
    const { item } = await readItem(this.context, request);
    const { outcome, message, next } = await settleItem(this.context, request);
    if (!next) return { message, stays: outcome !== "done" };
    // The user is told first, if a repair is to be paid for that they have not asked for.
    if (outcome !== "done" || (item.task === undefined && item.kind === "change" && request.verb === "discard"))
      return { message: `${message} Resume, or the service, starts that.`, stays: true };
    if (item.task !== undefined) this.drive(item.task);
    else this.follow(`${item.repo}#${item.pr}`);
    return { message: `${message} drover goes on with it now.` };
  }

  private async merge({
    key,
    sha,
    base,
    since,
    gate,
    stack,
  }: Extract<PageRequest, { do: "merge" }>): Promise<PageReply> {
    const input = { ...pullOnCard(this.context, key), sha, base, since, stack, shownGate: gate, detach: true };
    const result = await merge(this.context, input);
    if (result.outcome === "refused" && result.pull.pr !== input.number) {
      const lower = `#${result.pull.pr}, below it`;
      throw new DroverError(
        `Nothing was approved, because of ${lower}: ${result.refusal.why}. Merge that from its own card first.`,
      );
    }
    if (result.outcome !== "approved")
      refuse(result.outcome === "refused" ? result.refusal : { why: result.pull.reason });
    for (const { repo, pr } of result.stack) this.follow(`${repo}#${pr}`);
    return { message: `You approved ${result.approved}.` };
  }

  private follow(key: string): void {
    this.inBackground(key, async () => followPull(this.context, pullOnCard(this.context, key)));
  }

  private drive(id: number): void {
    this.inBackground(`task:${id}`, () => tasks.resumeTask(this.context, { id }));
  }

  private inBackground(key: string, work: () => Promise<unknown>): void {
    this.faults.delete(key);
    this.due.set(key, work);
    this.queue.add(key, async () => {
      using _present = attend(key);
      const latest = this.due.get(key);
      this.due.delete(key);
      await latest?.().catch((error) => this.faults.set(key, { message: messageOf(error), at: Date.now() }));
      // A click may have come just as that work was ending.
      return this.due.has(key);
    });
  }
}
