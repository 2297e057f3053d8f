import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Agent, Question } from "../agent/agent.ts";
import type { BaseConfig } from "../check/config/base.ts";
import { checkEnvironment } from "../check/runner/environment.ts";
import type { Clone, Commit } from "../git/clone.ts";
import { Tree } from "../git/tree.ts";
import { installsFor } from "../repair/installs.ts";
import type { RepairTools, ToolCall } from "../repair/job.ts";
import { AgentUnreachable, TryFailed } from "../repair/job.ts";
import type { Repo } from "../repo/repo.ts";
import { AgentWorkspace, type CallTerms } from "../run/agent-workspace.ts";
import { agentsSandbox } from "../run/confinement.ts";
import { borrowedBy } from "../run/workspace.ts";
import type { Captured } from "../system/exec.ts";
import { capture } from "../system/exec.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { validateUnattended } from "./unattended.ts";

const TOOL_LIMIT_MS = 600_000;

export interface BaseBranch {
  base: Commit;
  baseConfig: BaseConfig | undefined;
}

interface InstallTerms extends BaseBranch {
  /** Nobody waits for it. */
  background?: boolean;
}

/** Checks out with dependencies, so that the agent can run tests. They may be what is broken, so failing is no error. */
export async function checkOutInstalled(
  place: AgentWorkspace,
  commit: Commit,
  { base, baseConfig: config, background = false }: InstallTerms,
): Promise<void> {
  const installs = await installsFor(new Tree(place.repo.clone.git, commit.tree), config);
  if (installs.length === 0) return place.checkOut(commit);
  // The last check has to run, which brings back the outputs of those that are reused.
  const checks = [...installs, { name: "Ready", run: ["true"], needs: installs.map(({ name }) => name) }];
  const options = {
    interrupt: place.interrupt,
    config: { checks, tools: config?.tools, split: config?.split },
    base,
    workspace: place.workspace,
    keepGoing: true,
    background,
  };
  const { result } = await validateUnattended(place.repo, commit, options);
  if (result.checks.at(-1)?.outcome !== "passed") return place.checkOut(commit);
  place.installed = await place.checkout.untracked();
}

/** Runs a package manager, in the sandbox. */
function runTool(place: AgentWorkspace, { command, folder, env: extra }: ToolCall): Promise<Captured> {
  const { repo, workspace, worktree } = place;
  const sandbox = agentsSandbox(repo);
  mkdirSync(workspace.path("tools"), { recursive: true });
  const paths = {
    writable: [worktree, workspace.path("tools")],
    readable: [join(worktree, ".git"), ...borrowedBy(repo, workspace)],
  };
  const env = sandbox?.confinedEnvironment(workspace.path("tools")) ?? checkEnvironment(repo, worktree);
  return capture(sandbox?.confine(command, { ...paths, hidden: repo.privatePaths }) ?? command, {
    cwd: join(worktree, folder),
    env: { ...env, CI: undefined, ...extra, [place.run.marker]: "tool" },
    signal: place.interrupt.stop,
    timeout: TOOL_LIMIT_MS,
  });
}

export interface RepairTerms extends CallTerms, InstallTerms {
  interrupt: Interrupt;
  agent(): Promise<Agent>;
}

/** Where one repair works. The agent and the checkout are opened only if it needs them. */
export class RepairWorkspace implements RepairTools, AsyncDisposable {
  readonly clone: Clone;
  /** The agent's, once it has been opened. */
  secrets: string[] = [];
  /** The tree with the agent's edits so far. */
  edited: string | undefined;
  private workspace: AgentWorkspace | undefined;

  constructor(
    private readonly repo: Repo,
    private readonly sha: string,
    private readonly terms: RepairTerms,
  ) {
    this.clone = repo.clone;
  }

  async edit<Answer>(start: Commit, question: Question<Answer>): Promise<{ answer: Answer; tree: string }> {
    const { interrupt } = this.terms;
    const agent = await this.terms.agent().catch((error) => Promise.reject(new AgentUnreachable(error.message)));
    this.secrets = agent.secrets;
    const workspace = await this.open();
    await checkOutInstalled(workspace, start, this.terms);

    const reply = await workspace.ask(agent, question, this.terms);
    const tree = reply.ok || interrupt.stop.aborted ? await workspace.capture() : start.tree;
    if (tree !== start.tree) this.edited = tree;
    interrupt.stop.throwIfAborted();
    if (reply.ok) return { answer: reply.answer, tree };
    const isUnreachable = reply.failure === "unavailable" || reply.failure === "provider";
    throw isUnreachable ? new AgentUnreachable(reply.message) : new TryFailed(reply.message);
  }

  async run(start: Commit, tool: ToolCall, paths: string[]): Promise<{ tree?: string; output: string }> {
    const workspace = await this.open();
    await workspace.checkOut(start);
    const { exitCode, stdout, stderr } = await runTool(workspace, tool);
    this.terms.interrupt.stop.throwIfAborted();
    return { tree: exitCode === 0 ? await workspace.capture(paths) : undefined, output: stdout + stderr };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.workspace?.[Symbol.asyncDispose]();
  }

  private async open(): Promise<AgentWorkspace> {
    this.workspace ??= await AgentWorkspace.open(this.repo, this.sha, this.terms.interrupt);
    return this.workspace;
  }
}
