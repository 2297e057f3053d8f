import { join } from "node:path";
import * as v from "valibot";
import type { Agent, AgentReply, Question } from "../agent/agent.ts";
import { mask } from "../config/mask.ts";
import { Checkout } from "../git/checkout/checkout.ts";
import type { Commit } from "../git/clone.ts";
import { heldBy } from "../git/holder.ts";
import type { Repo } from "../repo/repo.ts";
import { messageOf } from "../system/errors.ts";
import { readCached, writeText } from "../system/files.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { UNINTERRUPTED } from "../system/interrupt.ts";
import { endProcesses } from "../system/processes.ts";
import type { Share } from "./budget.ts";
import type { Purse, UnpaidJob } from "./purse.ts";
import { Run } from "./run.ts";
import { borrowedBy, Workspace } from "./workspace.ts";

/** A conversation that the user can take up again. */
export interface Conversation {
  session: string;
  worktree: string;
}

/** The money and the time for a call of the agent. */
export interface CallTerms {
  purse: Purse;
  timeoutMs: number;
  share?: () => Share;
}

/** The result of an agent's run: how its last call ended. */
interface Ending {
  state: "unasked" | "done" | "gave_up" | "failed" | "interrupted";
  problem?: string;
}

const MOST_SUMMARY = 4000;
const GAVE_UP = v.object({ outcome: v.literal("gave_up"), summary: v.string() });

function endingOf(reply: AgentReply<unknown>, { secrets }: Agent): Ending {
  if (!reply.ok) return { state: reply.failure === "interrupted" ? "interrupted" : "failed", problem: reply.message };
  if (!v.is(GAVE_UP, reply.answer)) return { state: "done" };
  return { state: "gave_up", problem: mask(reply.answer.summary, secrets).slice(0, MOST_SUMMARY) };
}

export const LAST_CONVERSATION = "last-conversation";

/** A workspace in which an agent reads or works. Nothing leaves it but the tree that `capture` returns. */
export class AgentWorkspace implements AsyncDisposable {
  readonly checkout: Checkout;
  private calls = 0;
  private ending: Ending = { state: "unasked" };

  private constructor(
    readonly repo: Repo,
    readonly run: Run,
    readonly workspace: Workspace,
    readonly interrupt: Interrupt,
    /** Judges only read, and their review goes on without the checkout. */
    private readonly isForJudges: boolean,
  ) {
    const place = { source: repo.clone, worktree: workspace.path("worktree"), recordsDir: workspace.path("records") };
    this.checkout = new Checkout({ ...place, env: { [run.marker]: "git" }, inert: isForJudges });
    run.landmarks.addWorkspace(workspace);
  }

  /** `owner` gives the work a checkout of its own, in place of one that repairs share. */
  static async open(repo: Repo, sha: string, interrupt: Interrupt, owner?: string): Promise<AgentWorkspace> {
    using onFailure = new DisposableStack();
    const run = onFailure.use(await Run.start("agent", repo, sha));
    const workspace = new Workspace(repo.clone.commonDir, `${run.marker}=`, owner ? `agent-${owner}` : "agent");
    onFailure.move();
    return new AgentWorkspace(repo, run, workspace, interrupt, false);
  }

  /** Within a review's run, which the caller ends. */
  static forJudges(repo: Repo, run: Run, stop: AbortSignal): AgentWorkspace {
    const workspace = new Workspace(repo.clone.commonDir, `${run.marker}=`, "review");
    return new AgentWorkspace(repo, run, workspace, { ...UNINTERRUPTED, stop }, true);
  }

  get runId(): string {
    return this.run.id;
  }

  get worktree(): string {
    return this.checkout.worktree;
  }

  /** The commit that the edits in it were made to. */
  get sha(): string | undefined {
    return this.checkout.sha;
  }

  async checkOut({ sha }: Commit): Promise<void> {
    await this.run.landmarks.guard(() =>
      this.checkout.sync(sha, { keep: [], remotes: [], signal: this.interrupt.stop }),
    );
    this.installed = [];
  }

  async ask<Answer>(
    agent: Agent,
    question: Question<Answer>,
    { purse, timeoutMs, share }: CallTerms,
  ): Promise<AgentReply<Answer>> {
    const { role } = question;
    const { isForJudges } = this;
    const job: UnpaidJob<Answer> = {
      ...question,
      worktree: this.worktree,
      access: isForJudges || role === "plan" ? "read" : "write",
      readable: borrowedBy(this.repo, this.workspace),
      hidden: this.repo.privatePaths,
      holder: this.sha === undefined ? undefined : heldBy(this.repo.clone, this.sha),
      caches: isForJudges ? undefined : this.workspace.path("tools"),
      timeoutMs,
      logPath: join(this.run.logDir, isForJudges ? `${role}-${++this.calls}.log` : `${role}.log`),
      marker: this.run.marker,
      signal: AbortSignal.any([this.interrupt.stop, this.run.landmarks.signal]),
    };
    const reply = await this.run.landmarks
      .guard(() => purse.pay(agent, job, share))
      .catch((error) => {
        this.ending = { state: "failed", problem: mask(messageOf(error), agent.secrets) };
        throw error;
      });
    this.ending = endingOf(reply, agent);
    if (reply.session && !isForJudges)
      this.repo.store.memos.keep(LAST_CONVERSATION, {
        session: reply.session,
        worktree: this.worktree,
      } satisfies Conversation);
    return reply;
  }

  /** The commit's tree with the edits made since; with `only`, just those to these paths are added. */
  capture(only?: string[]): Promise<string> {
    const installed = new Set(this.installed);
    return this.run.landmarks.guard(() =>
      this.checkout.capture((path) => only?.includes(path) ?? !installed.has(path)),
    );
  }

  /** The files that installing left and git does not ignore. They are nobody's edits. */
  get installed(): string[] {
    return readCached<string[]>(join(this.workspace.dir, "installed.json")) ?? [];
  }

  set installed(paths: string[]) {
    writeText(join(this.workspace.dir, "installed.json"), JSON.stringify(paths));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.run.landmarks.leave(this.workspace);
    if (this.isForJudges) return this.workspace[Symbol.dispose]();
    using run = this.run;
    await endProcesses({ groups: [], marker: `${run.marker}=` });
    this.workspace[Symbol.dispose]();
    run.finish(this.ending);
  }
}
