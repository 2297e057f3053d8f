import * as v from "valibot";
import { openProject } from "../repo/repo.ts";
import { describeApproval, describeGate } from "../pull/describe.ts";
import { approve, type Refusal } from "../pull/merge/approve.ts";
import { endApproval, finishWithdrawal } from "../pull/merge/withdraw.ts";
import type { PullRow } from "../status/pulls.ts";
import { Session, type SessionOptions } from "../pull/session.ts";
import { reopen } from "../pull/settle.ts";
import { look } from "../pull/step.ts";
import { DEFAULT_WAIT_MS, watch } from "../pull/watch.ts";
import { DroverError, messageOf } from "../system/errors.ts";
import { WorkQueue } from "../system/work-queue.ts";
import { advanceTask } from "../task/advance.ts";
import { createTask, describeTask } from "../task/create.ts";
import { Desk } from "../task/desk.ts";
import { driveTask } from "../task/drive.ts";
import { findItem } from "../status/inbox.ts";
import { settleItem } from "../task/settle.ts";
import { back, drop, say } from "../task/steer.ts";
import { findTask, historyOf, lastOf, stateOf, type Task } from "../task/task.ts";
import { enabledRepos, type WorkflowName } from "../task/workflows.ts";
import type { Reply, Request } from "./api.ts";
import { subjectOf } from "./detail.ts";

export const commitId = v.pipe(v.string(), v.regex(/^[0-9a-f]{40,64}$/, "expected a commit's whole id"));
const task = v.pipe(v.number(), v.integer());
const comparedWith = { base: v.optional(v.string()), since: v.optional(commitId) };

export const requestSchema: v.GenericSchema<unknown, Request> = v.variant("do", [
  v.object({
    do: v.literal("inbox"),
    id: v.string(),
    verb: v.picklist(["send", "accept", "retry", "discard"]),
    text: v.optional(v.string()),
  }),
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
  v.object({ do: v.literal("merge"), key: v.string(), sha: commitId, ...comparedWith, gate: v.optional(v.string()) }),
  v.object({ do: v.literal("withdraw"), key: v.string() }),
]);

const MOST_AT_ONCE = 16;

function pullOf(key: string): PullRow {
  const { pull, task } = subjectOf(key);
  if (!pull || task) throw new DroverError("A task is merged by advancing it.");
  return pull;
}

function refuse({ why, difference }: Refusal): never {
  const what = difference && !difference.whole ? "there is a newer commit" : why;
  throw new DroverError(
    `Nothing was approved: ${what}.${difference?.whole ? " Reload the page to see the new diff." : ""}`,
  );
}

/** Turns a click into the operation that the command line would call, and drives the result for as long as it runs. */
export class Actions {
  /** By card: why the work that a click began has stopped. */
  readonly faults = new Map<string, string>();
  readonly queue: WorkQueue;
  private readonly due = new Map<string, () => Promise<unknown>>();

  constructor(private readonly options: SessionOptions) {
    this.queue = new WorkQueue(options.interrupt.stop);
    this.queue.limit = MOST_AT_ONCE;
  }

  async perform(request: Request): Promise<Reply> {
    if (request.do === "inbox") return this.settle(request);
    if (request.do === "new") return this.start(request);
    if (request.do === "merge") return this.merge(request);
    if (request.do === "withdraw") return this.withdraw(pullOf(request.key));
    const task = findTask(request.task);
    if (request.do === "drop") return { message: `Dropped. ${(await drop(task, this.options)).message}` };
    if (request.do === "say") await say(task, request.text, this.options);
    if (request.do === "back") await back(task, this.options);
    if (request.do === "advance") await this.advance(await Desk.open(task, this.options), request);
    this.drive(task);
    return { message: `Task ${task.id} is in ${stateOf(historyOf(task))}.` };
  }

  private async settle({ id, verb, text }: Extract<Request, { do: "inbox" }>): Promise<Reply> {
    const item = findItem(id);
    const { message, next } = await settleItem(item, verb, text, this.options);
    if (item.task !== undefined) this.drive(findTask(item.task));
    else if (next) this.tend(`${item.repo}#${item.pr}`);
    return { message };
  }

  private async start({ repo, workflow, text }: Extract<Request, { do: "new" }>): Promise<Reply> {
    const enabled = enabledRepos()[repo];
    if (!enabled) throw new DroverError('That repository has not opted in. Run "drover task enable" in it.');
    const task = createTask(
      await describeTask(await openProject(enabled.clone), { request: text, workflow: workflow as WorkflowName }),
    );
    this.drive(task);
    return { message: `Started task ${task.id}.`, key: `task:${task.id}` };
  }

  private async advance(
    desk: Desk,
    { from, plan, sha, base, since }: Extract<Request, { do: "advance" }>,
  ): Promise<void> {
    const history = desk.history();
    const onScreen =
      from === stateOf(history) && (from === "PLANNING" ? plan === lastOf(history, "planned")?.id : sha !== undefined);
    if (!onScreen) throw new DroverError("The task has changed since this page showed it. Nothing was approved.");
    const advanced = await advanceTask(desk, { sha, base, since });
    if (advanced.outcome === "lacks") refuse(advanced);
  }

  private async open({ address, clone, number, choices = {} }: PullRow): Promise<Session> {
    return Session.open(await reopen(address, clone), number, { ...this.options, choices });
  }

  private async withdraw(pull: PullRow): Promise<Reply> {
    const { state, message } = await finishWithdrawal(endApproval(pull.repo, pull.number), () => this.open(pull));
    if (state === "unknown") throw new DroverError(message);
    return { message };
  }

  private async merge({ key, sha, base, since, gate }: Extract<Request, { do: "merge" }>): Promise<Reply> {
    const pull = pullOf(key);
    if (gate !== undefined && gate !== describeGate(pull.choices))
      refuse({ why: "a command has changed its flags since this page showed them" });
    const session = await this.open(pull);
    const { scene, view } = await look(session);
    if (!scene) refuse({ why: view.reason });
    const answer = await approve(session, scene, { sha, base, since, assumedBase: pull.base });
    if ("refusal" in answer) refuse(answer.refusal);
    this.tend(key);
    return { message: `You approved ${describeApproval(answer.approval)}.` };
  }

  private tend(key: string): void {
    this.inBackground(key, async () => watch(await this.open(pullOf(key)), Date.now() + DEFAULT_WAIT_MS));
  }

  private drive(task: Task): void {
    this.inBackground(`task:${task.id}`, async () =>
      driveTask(await Desk.open(task, this.options), Date.now() + DEFAULT_WAIT_MS),
    );
  }

  private inBackground(key: string, work: () => Promise<unknown>): void {
    this.faults.delete(key);
    this.due.set(key, work);
    this.queue.add(key, async () => {
      const latest = this.due.get(key);
      this.due.delete(key);
      await latest?.().catch((error) => this.faults.set(key, messageOf(error)));
      // A click may have come just as that work was ending.
      return this.due.has(key);
    });
  }
}
