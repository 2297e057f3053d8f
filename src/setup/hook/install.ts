import { join } from "node:path";
import { Git } from "../../git/git.ts";
import { isExecutable, physical } from "../../system/files.ts";
import { cacheDir, isInside, packageRoot } from "../../system/paths.ts";
import { applyChange, describeHookChange, type HookChange } from "./changes.ts";
import { type HookPlan, planHook } from "./plan.ts";
import { type Hook, LOCATION_KEY, ON_COMMIT_KEY, POST_COMMIT, PRE_PUSH } from "./scripts.ts";
import { type HookSetup, surveyHooks } from "./survey.ts";

interface HookState {
  /** `manual`: the user has to add `line`. `skipped`: this is no place for a hook. */
  state: "installed" | "unchanged" | "manual" | "skipped";
  /** The file that runs drover, or that must be made to. */
  hook?: string;
  message: string;
  line?: string;
}

/** Of the pre-push hook, but for `changes`, which are those of both. */
export interface HookReport extends HookState {
  dryRun: boolean;
  changes: string[];
  /** The post-commit hook, in a clone that checks each commit. */
  onCommit?: HookState;
}

export interface HookChoices {
  dryRun: boolean;
  /** Left as it is when not given. */
  onCommit?: boolean;
}

function recordLocation({ recordedBin, isLinkedWorktree }: HookSetup): HookChange[] {
  const bin = join(packageRoot, "bin", "drover");
  // A linked worktree's copy is likely to be deleted before the one that is on record.
  if (recordedBin === bin || (isLinkedWorktree && isExecutable(recordedBin))) return [];
  return [{ kind: "config", key: LOCATION_KEY, value: bin }];
}

function switchOnCommit({ checksOnCommit }: HookSetup, isWanted: boolean): HookChange[] {
  if (isWanted === checksOnCommit) return [];
  return [isWanted ? { kind: "config", key: ON_COMMIT_KEY, value: "true" } : { kind: "unset", key: ON_COMMIT_KEY }];
}

function stateOf({ file: hook, manual, note, changes }: HookPlan, dryRun: boolean): HookState {
  if (manual) return { state: "manual", hook, message: manual.instruction, line: manual.line };
  if (changes.length === 0) return { state: "unchanged", hook, message: `${hook} already runs drover.` };
  const message = dryRun ? `${hook} would run drover.` : `${hook} now runs drover. ${note ?? ""}`.trim();
  return { state: "installed", hook, message };
}

/** A `prepare` script runs this wherever packages are installed, so a place that takes no hook is not an error. */
export async function installHooks(cwd: string, { dryRun, onCommit }: HookChoices): Promise<HookReport> {
  const skipped = (why: string): HookReport => ({
    state: "skipped",
    dryRun,
    changes: [],
    message: `No hook was installed: ${why}`,
  });
  const git = new Git(cwd);
  const setup = await surveyHooks(git);
  if (typeof setup === "string") return skipped(setup);
  if (isInside(setup.top, physical(cacheDir()))) return skipped("this is one of drover's own checkouts.");

  const made = new Set<string>();
  async function make(changes: HookChange[]): Promise<void> {
    for (const change of changes) {
      if (!dryRun) await applyChange(git, change);
      made.add(describeHookChange(change));
    }
  }
  async function install(hook: Hook, now: HookSetup): Promise<HookState> {
    const plan = planHook(hook, now);
    await make(plan.changes);
    return stateOf(plan, dryRun);
  }

  const wantsOnCommit = onCommit ?? setup.checksOnCommit;
  await make([...recordLocation(setup), ...switchOnCommit(setup, wantsOnCommit)]);
  const prePush = await install(PRE_PUSH, setup);
  // The first hook may have changed where git looks for them.
  const after = wantsOnCommit && (await surveyHooks(git));
  const postCommit = typeof after === "object" ? await install(POST_COMMIT, after) : undefined;
  return { ...prePush, dryRun, changes: [...made], onCommit: postCommit };
}
