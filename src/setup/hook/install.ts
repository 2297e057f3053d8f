import { join } from "node:path";
import { Git } from "../../git/git.ts";
import { isExecutable, physical } from "../../system/files.ts";
import { cacheDir, isInside, packageRoot } from "../../system/paths.ts";
import { applyChange, describeHookChange, type HookChange } from "./changes.ts";
import { planHook } from "./plan.ts";
import { LOCATION_KEY } from "./scripts.ts";
import { type HookSetup, surveyHooks } from "./survey.ts";

export interface HookReport {
  /** `manual`: the user has to add `line`. `skipped`: this is no place for a hook. */
  state: "installed" | "unchanged" | "manual" | "skipped";
  dryRun: boolean;
  /** The file that runs drover, or that must be made to. */
  hook?: string;
  changes: string[];
  message: string;
  line?: string;
}

function recordLocation({ recordedBin, isLinkedWorktree }: HookSetup): HookChange[] {
  const bin = join(packageRoot, "bin", "drover");
  // A linked worktree's copy is likely to be deleted before the one that is on record.
  if (recordedBin === bin || (isLinkedWorktree && isExecutable(recordedBin))) return [];
  return [{ kind: "config", key: LOCATION_KEY, value: bin }];
}

/** A `prepare` script runs this wherever packages are installed, so a place that takes no hook is not an error. */
export async function installHook(cwd: string, dryRun: boolean): Promise<HookReport> {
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

  const { hook, manual, note, ...plan } = planHook(setup);
  const changes = [...recordLocation(setup), ...plan.changes];
  if (!dryRun) for (const change of changes) await applyChange(git, change);

  const report = { dryRun, hook, changes: changes.map(describeHookChange) };
  if (manual) return { state: "manual", ...report, message: manual.instruction, line: manual.line };
  if (plan.changes.length === 0) return { state: "unchanged", ...report, message: `${hook} already runs drover.` };
  const message = dryRun ? `${hook} would run drover.` : `${hook} now runs drover. ${note ?? ""}`.trim();
  return { state: "installed", ...report, message };
}
