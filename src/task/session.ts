import type { Agent } from "../agent/agent.ts";
import type { BaseConfig } from "../check/config/base.ts";
import { readBaseConfig } from "../dispatch/base-config.ts";
import type { Author } from "../git/author.ts";
import type { Commit } from "../git/clone.ts";
import { authorOfTask } from "../pull/authorship.ts";
import { type PullPolicy, policyFor } from "../pull/policy.ts";
import { announcedAgent, Session, type SessionOptions } from "../pull/session.ts";
import { HostedRepo } from "../repo/hosted.ts";
import { AgentWorkspace } from "../run/agent-workspace.ts";
import type { Store } from "../store/store.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { branchOf, historyOf, pullOf, record, type Task, type TaskHistory } from "./task.ts";
import type { TaskEvent } from "./task-schema.ts";

/** The base branch as it is now, and the rules that it sets. */
export interface Ground {
  base: Commit;
  baseConfig: BaseConfig | undefined;
  policy: PullPolicy;
}

/** One command's dealings with one task. */
export class TaskSession {
  private opened: Promise<Agent> | undefined;
  private pull: Session | undefined;

  private constructor(
    readonly task: Task,
    readonly hosted: HostedRepo,
    readonly options: SessionOptions,
  ) {}

  /** In the background the user's clone is not used, so that none of its hooks runs unattended. */
  static async open(task: Task, options: SessionOptions, inBackground: boolean = false): Promise<TaskSession> {
    return new TaskSession(
      task,
      await HostedRepo.reopen(options.store, task.address, inBackground ? undefined : task.clone),
      options,
    );
  }

  get store(): Store {
    return this.hosted.store;
  }

  history(): TaskHistory {
    return historyOf(this.store, this.task);
  }

  record(event: TaskEvent): void {
    record(this.store, this.task, event);
  }

  agent(): Promise<Agent> {
    this.opened ??= announcedAgent(this.hosted, this.options, this.task.clone);
    return this.opened;
  }

  /** Read afresh each time, so that mended settings count at once. */
  author(): Promise<Author> {
    return authorOfTask(this.hosted, this.task);
  }

  /** Its pull request, once it has one. */
  session(): Session | undefined {
    const number = pullOf(this.store, this.task);
    if (number !== undefined) this.pull ??= new Session(this.hosted, number, this.options);
    return this.pull;
  }

  async ground(): Promise<Ground> {
    const base = await this.hosted.fetchBranch(this.task.base);
    const baseConfig = await readBaseConfig(this.hosted, base);
    return {
      base,
      baseConfig,
      policy: policyFor(this.task.repo, baseConfig?.policy, this.hosted.settings, this.options.choices),
    };
  }

  /** The task's own worktree. */
  openWorkspace(sha: string, interrupt: Interrupt = this.options.interrupt): Promise<AgentWorkspace> {
    return AgentWorkspace.open(this.hosted, sha, interrupt, `task${this.task.id}`);
  }

  /** Moves the task's branch in drover's copy of the repository. */
  setBranch(sha: string): Promise<void> {
    return this.hosted.mirror.setBranch(branchOf(this.task), sha);
  }
}
