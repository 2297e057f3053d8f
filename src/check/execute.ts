import type { Commit } from "../git/clone.ts";
import { after, type Interrupt, onAbort } from "../system/interrupt.ts";
import type { CheckResult } from "./api.ts";
import type { Plan } from "./config/plan.ts";
import type { Emit } from "./events.ts";
import { changedFilesReason, limited, performOn } from "./perform.ts";
import { checkKeys, contentDigests } from "./reuse/keys.ts";
import { Reuse } from "./reuse/reuse.ts";
import { StepError } from "./runner/client.ts";
import { schedule } from "./schedule.ts";
import type { LoadedConfig, Workspace } from "./workspace.ts";

export interface ExecuteOptions {
  jobs: number;
  keepGoing: boolean;
  force: boolean;
  interrupt: Interrupt;
  emit: Emit;
}

/** A setup or a `key` function failed, so no check could start. */
export class PreparationError extends StepError {
  constructor(
    /** Safe to publish, unlike the message, which can hold a command's arguments. */
    readonly summary: string,
    cause: string,
  ) {
    super(`${summary}: ${cause}`);
  }
}

const TEARDOWN_LIMIT_MS = 120_000;

function failingAs(summary: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof StepError ? new PreparationError(summary, error.message) : error;
  };
}

async function setUp(workspace: Workspace, { interrupt, emit }: ExecuteOptions): Promise<void> {
  emit({ type: "phase", phase: "setup" });
  await workspace.runner.call("setup", {}, interrupt.stop).catch(failingAs("Setup failed"));
  const changed = await workspace.checkout.changes();
  if (changed.length > 0) throw new PreparationError("Setup failed", changedFilesReason(changed));
}

async function tearDown(workspace: Workspace, plan: Plan, { interrupt, emit }: ExecuteOptions): Promise<void> {
  if (plan.hasSetup) emit({ type: "phase", phase: "teardown" });
  const limit = new AbortController();
  using _timer = after(TEARDOWN_LIMIT_MS, () => limit.abort());
  await workspace.runner.call("teardown", {}, AbortSignal.any([limit.signal, interrupt.hurry])).catch(() => {});
}

function askKeys(workspace: Workspace, plan: Plan, signal: AbortSignal): Promise<(string | null)[]> {
  const answers = plan.checks.map(async (check) => {
    if (!check.hasKey && check.env.length === 0) return null;
    using limit = limited(check, signal);
    const answer = workspace.runner.call("key", { index: check.index }, limit.signal);
    return await answer.catch(failingAs(`The key of ${check.name} failed`));
  });
  return Promise.all(answers);
}

/** Runs the setups, the checks that cannot be reused, and the teardowns. `owner` keeps repositories' passes apart. */
export async function execute(
  workspace: Workspace,
  { file, files, plan, digest }: LoadedConfig,
  target: { commit: Commit; owner: string },
  options: ExecuteOptions,
): Promise<CheckResult[]> {
  const { interrupt, emit } = options;
  using _hurry = onAbort(interrupt.hurry, () => workspace.runner.end(0));
  const contents = await contentDigests(workspace.tree, target.commit.tree, plan.checks, file);
  try {
    // Setups run even when every check is reused: a full run would fail with them.
    if (plan.hasSetup || plan.checks.some((check) => check.hasKey)) await workspace.ready(plan);
    if (plan.hasSetup) await setUp(workspace, options);
    const answers = await askKeys(workspace, plan, interrupt.stop);
    const own = contents.map((content, index) => [content, answers[index]]);
    const keys = checkKeys(plan.checks, [target.owner, digest], own);
    const reuse = new Reuse(plan.checks, keys, workspace.outputs, { force: options.force, configFiles: files });
    if (reuse.needsCheckout) await workspace.ready(plan);

    emit({ type: "phase", phase: "checks" });
    const changes = (): Promise<string[]> => workspace.checkout.changes();
    const perform = performOn({ runner: workspace.runner, reuse, changes, emit });
    const results = await schedule(plan.checks, perform, { ...options, signal: interrupt.stop });
    if (!results.some(({ outcome }) => outcome === "failed")) {
      await workspace.runner.call("ping", {}, interrupt.hurry).catch((error) => {
        for (const check of plan.checks) reuse.failed(check);
        failingAs("The config threw an error that no check awaited")(error);
      });
    }
    return results;
  } finally {
    await tearDown(workspace, plan, options);
  }
}
