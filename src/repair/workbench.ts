import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Agent, Job, Limits, Reply } from "../agent/agent.ts";
import { ask } from "../agent/ask.ts";
import type { BaseConfig } from "../check/base-config.ts";
import { sandboxFor } from "../run/confinement.ts";
import type { Project } from "../repo/repo.ts";
import { Run } from "../run/run.ts";
import { checkEnvironment } from "../check/runner/environment.ts";
import { borrowedBy } from "../check/runner/launch.ts";
import { Slot } from "../run/workspace.ts";
import { validateUnattended } from "../check/unattended.ts";
import { Checkout } from "../git/checkout/checkout.ts";
import type { Commit } from "../git/clone.ts";
import { Tree } from "../git/tree.ts";
import { writeFact } from "../store/facts.ts";
import type { Account } from "../store/spend.ts";
import { type Captured, capture } from "../system/exec.ts";
import { readCached, writeText } from "../system/files.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { endProcesses } from "../system/processes.ts";
import { installsFor } from "./installs.ts";

const TOOL_LIMIT_MS = 600_000;

export type Question<Answer> = Pick<Job<Answer>, "role" | "prompt" | "input" | "schema">;

/** A conversation that the user can take up again. */
export interface Conversation {
  session: string;
  worktree: string;
}

export const LAST_CONVERSATION = "last-conversation";

/** The checkout in which an agent works. Nothing leaves it but the tree that `capture` returns. */
export class Workbench implements AsyncDisposable {
  private readonly checkout: Checkout;

  private constructor(
    private readonly project: Project,
    private readonly run: Run,
    private readonly slot: Slot,
    private readonly interrupt: Interrupt,
  ) {
    const place = { source: project.clone, worktree: slot.path("worktree"), recordsDir: slot.path("records") };
    this.checkout = new Checkout({ ...place, env: { [run.marker]: "git" } });
  }

  /** `owner` gives the work a checkout of its own, in place of one that repairs share. */
  static async open(project: Project, sha: string, interrupt: Interrupt, owner?: string): Promise<Workbench> {
    using onFailure = new DisposableStack();
    const run = onFailure.use(await Run.start("agent", project, sha));
    const slot = new Slot(project.clone.commonDir, `${run.marker}=`, owner ? `agent-${owner}` : "agent");
    onFailure.move();
    return new Workbench(project, run, slot, interrupt);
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
    await this.checkout.sync(sha, { keep: [], remotes: [], signal: this.interrupt.stop });
    this.installed = [];
  }

  /** Checks out with dependencies, so that the agent can run tests. They may be what is broken, so failing is no error. */
  async prepare(commit: Commit, config: BaseConfig | undefined): Promise<void> {
    const installs = await installsFor(new Tree(this.project.clone.git, commit.tree), config);
    if (installs.length === 0) return this.checkOut(commit);
    // The last check has to run, which brings back the outputs of those that are reused.
    const checks = [...installs, { name: "Ready", run: ["true"] }];
    const options = {
      interrupt: this.interrupt,
      config: { checks, tools: config?.tools },
      slot: this.slot,
      keepGoing: true,
    };
    const { result } = await validateUnattended(this.project, commit, options);
    if (result.checks.at(-1)?.outcome !== "passed") return this.checkOut(commit);
    this.installed = await this.checkout.untracked();
  }

  async ask<Answer>(
    agent: Agent,
    account: Account,
    question: Question<Answer>,
    limits: Limits,
  ): Promise<Reply<Answer>> {
    const reply = await ask(agent, account, {
      ...question,
      worktree: this.worktree,
      access: question.role === "plan" ? "read" : "write",
      readable: borrowedBy(this.project, this.slot),
      hidden: this.project.privatePaths,
      caches: this.slot.path("tools"),
      limits,
      logPath: join(this.run.logDir, `${question.role}.log`),
      marker: this.run.marker,
      signal: this.interrupt.stop,
    });
    if (reply.session)
      writeFact(LAST_CONVERSATION, { session: reply.session, worktree: this.worktree } satisfies Conversation);
    return reply;
  }

  /** Runs a package manager, in the sandbox. */
  runTool(command: string[], folder: string, extra: Record<string, string>): Promise<Captured> {
    const { project, slot, worktree } = this;
    const sandbox = sandboxFor(project);
    mkdirSync(slot.path("tools"), { recursive: true });
    const paths = {
      writable: [worktree, slot.path("tools")],
      readable: [join(worktree, ".git"), ...borrowedBy(project, slot)],
    };
    const env = sandbox?.confinedEnvironment(slot.path("tools")) ?? checkEnvironment(project, worktree);
    return capture(sandbox?.confine(command, { ...paths, hidden: project.privatePaths }) ?? command, {
      cwd: join(worktree, folder),
      env: { ...env, CI: undefined, ...extra, [this.run.marker]: "tool" },
      signal: this.interrupt.stop,
      timeout: TOOL_LIMIT_MS,
    });
  }

  /** The commit's tree with the edits made since; with `only`, just those to these paths are added. */
  capture(only?: string[]): Promise<string> {
    const installed = new Set(this.installed);
    return this.checkout.capture((path) => only?.includes(path) ?? !installed.has(path));
  }

  /** The files that installing left and git does not ignore. They are nobody's edits. */
  private get installed(): string[] {
    return readCached<string[]>(join(this.slot.dir, "installed.json")) ?? [];
  }

  private set installed(paths: string[]) {
    writeText(join(this.slot.dir, "installed.json"), JSON.stringify(paths));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    using run = this.run;
    await endProcesses({ groups: [], marker: `${run.marker}=` });
    this.slot[Symbol.dispose]();
    run.finish({});
  }
}
