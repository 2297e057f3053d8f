import * as v from "valibot";
import { openProject } from "../check/project.ts";
import { approve, differenceFromSeen } from "../shepherd/landing/approve.ts";
import { Session, type SessionOptions } from "../shepherd/session.ts";
import { reopen } from "../shepherd/settle.ts";
import { look } from "../shepherd/step.ts";
import { DEFAULT_WAIT_MS, watch } from "../shepherd/watch.ts";
import { DroverError, messageOf } from "../system/errors.ts";
import { shortSha } from "../system/text.ts";
import { WorkQueue } from "../system/work-queue.ts";
import { advanceTask } from "../task/advance.ts";
import { createTask, describeTask } from "../task/create.ts";
import { Desk } from "../task/desk.ts";
import { driveTask } from "../task/drive.ts";
import { findItem } from "../task/inbox.ts";
import { settleItem } from "../task/settle.ts";
import { back, drop, say } from "../task/steer.ts";
import { findTask, historyOf, lastOf, stateOf, type Task } from "../task/task.ts";
import { enabledRepos, type WorkflowName } from "../task/workflows.ts";
import type { Reply, Request } from "./api.ts";
import { subjectOf } from "./detail.ts";

export const commitId = v.pipe(v.string(), v.regex(/^[0-9a-f]{40,64}$/, "expected a commit's whole id"));
const task = v.pipe(v.number(), v.integer());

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
  }),
  v.object({ do: v.picklist(["back", "drop", "resume"]), task }),
  v.object({ do: v.literal("merge"), key: v.string(), sha: commitId }),
]);

const MOST_AT_ONCE = 16;

/** Turns a click into the operation that the command line would call, and drives the result for as long as it runs. */
export class Actions {
  /** By card: why the work that a click began has stopped. */
  readonly faults = new Map<string, string>();
  readonly queue: WorkQueue;

  constructor(private readonly options: SessionOptions) {
    this.queue = new WorkQueue(options.interrupt.stop);
    this.queue.limit = MOST_AT_ONCE;
  }

  async perform(request: Request): Promise<Reply> {
    if (request.do === "inbox") return this.settle(request);
    if (request.do === "new") return this.start(request);
    if (request.do === "merge") return this.merge(request);
    const task = findTask(request.task);
    if (request.do === "drop") return { message: (await drop(task, this.options)).message };
    if (request.do === "say") await say(task, request.text, this.options);
    if (request.do === "back") await back(task, this.options);
    if (request.do === "advance") await this.advance(await Desk.open(task, this.options), request);
    this.drive(task);
    return { message: `Task ${task.id} is in ${stateOf(historyOf(task))}.` };
  }

  private async settle({ id, verb, text }: Extract<Request, { do: "inbox" }>): Promise<Reply> {
    const item = findItem(id);
    const { message } = await settleItem(item, verb, text, this.options);
    if (item.task === undefined) return { message };
    this.drive(findTask(item.task));
    return { message: `Task ${item.task} goes on.` };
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

  private async advance(desk: Desk, { from, plan, sha }: Extract<Request, { do: "advance" }>): Promise<void> {
    const history = desk.history();
    const onScreen =
      from === stateOf(history) && (from === "PLANNING" ? plan === lastOf(history, "planned")?.id : sha !== undefined);
    if (!onScreen) throw new DroverError("The task has changed since this page showed it. Nothing was approved.");
    const advanced = await advanceTask(desk, sha);
    if (advanced.outcome === "lacks")
      throw new DroverError(`Nothing was approved: ${advanced.difference ? "there is a newer commit" : advanced.why}.`);
  }

  private async merge({ key, sha }: Extract<Request, { do: "merge" }>): Promise<Reply> {
    const { address, pull, task } = subjectOf(key);
    if (!pull || task) throw new DroverError("A task is merged by advancing it.");
    const session = await Session.open(await reopen(address, pull.clone), pull.number, {
      ...this.options,
      choices: pull.choices ?? {},
    });
    const { scene } = await look(session);
    if (!scene || (await differenceFromSeen(session, scene, sha)))
      throw new DroverError("Nothing was approved: the pull request has changed.");
    approve(session, scene);
    this.inBackground(key, () => watch(session, Date.now() + DEFAULT_WAIT_MS));
    return { message: `${shortSha(sha)} is approved.` };
  }

  private drive(task: Task): void {
    this.inBackground(`task:${task.id}`, async () =>
      driveTask(await Desk.open(task, this.options), Date.now() + DEFAULT_WAIT_MS),
    );
  }

  private inBackground(key: string, work: () => Promise<unknown>): void {
    this.faults.delete(key);
    this.queue.add(key, async () => {
      await work().catch((error) => this.faults.set(key, messageOf(error)));
      return false;
    });
  }
}
