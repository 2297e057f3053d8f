import { existsSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { readText } from "../../system/files.ts";
import { FORWARDING_FOLDER, forwardHooks, wrapHook } from "./chain.ts";
import type { Change } from "./changes.ts";
import { callsDrover, LINE_TO_ADD, lefthookLines, PLAIN_HOOK } from "./scripts.ts";
import { type HookSetup, hooksIn, isExecutable, isInside, namesIn, physical } from "./survey.ts";

export interface Plan {
  /** The file that runs drover, or that must be made to. */
  hook: string;
  changes: Change[];
  /** What is left for the user, where drover cannot add itself. */
  manual?: { instruction: string; line: string };
  note?: string;
}

const COMMITTED_FOLDER = ".githooks";
const LEFTHOOK_CONFIG = /^\.?lefthook(-local)?\.(ya?ml|toml|jsonc?)$/;

function addByHand(hook: string, why: string): Plan {
  const instruction = `${why} Add this line at the top of ${hook}, below any #! line:`;
  return { hook, changes: [], manual: { instruction, line: LINE_TO_ADD } };
}

function alreadyCalled(hook: string): Plan {
  if (isExecutable(hook)) return { hook, changes: [] };
  const instruction = `Git ignores ${hook}, because it is not executable. Run:`;
  return { hook, changes: [], manual: { instruction, line: `chmod +x ${Bun.$.escape(hook)}` } };
}

/** A hook among the project's files is the project's: drover adds one that is missing, and edits none. */
function projectHook(setup: HookSetup, hook: string): Plan {
  if (namesIn(dirname(hook)).includes("pre-push")) return addByHand(hook, "drover does not edit the project's hooks.");
  const note = `Commit ${relative(setup.top, hook)}, so that other clones and worktrees have it.`;
  return { hook, changes: [{ kind: "write", path: hook, text: PLAIN_HOOK }], note };
}

function committedFolder(setup: HookSetup, folder: string): Plan {
  const hook = join(folder, "pre-push");
  const plan = callsDrover(readText(hook)) ? alreadyCalled(hook) : projectHook(setup, hook);
  return { ...plan, changes: [...plan.changes, { kind: "config", key: "core.hooksPath", value: COMMITTED_FOLDER }] };
}

/** husky rewrites its `_` folder at every install. The project's scripts are in the folder above, and run by `sh`. */
function husky(setup: HookSetup): Plan | undefined {
  const folder = dirname(setup.hooksDir);
  const isHusky = basename(folder) === ".husky" || existsSync(join(setup.hooksDir, "husky.sh"));
  if (basename(setup.hooksDir) !== "_" || !isHusky || !isInside(setup.top, folder)) return undefined;
  const hook = join(folder, "pre-push");
  return callsDrover(readText(hook)) ? { hook, changes: [] } : projectHook(setup, hook);
}

/** lefthook would replace a hook of drover's at its next sync, and refuses to install under a core.hooksPath. */
function lefthook({ top, scope }: HookSetup): Plan | undefined {
  const configs = [top, join(top, ".config")].flatMap((folder) =>
    namesIn(folder)
      .filter((name) => LEFTHOOK_CONFIG.test(name))
      .map((name) => join(folder, name)),
  );
  const calling = configs.find((config) => callsDrover(readText(config)));
  if (calling) return { hook: calling, changes: [] };
  const hook = configs.at(-1);
  if (!hook || scope) return undefined;
  const instruction = `lefthook manages this repository's hooks. Add this to ${hook}, then run lefthook install:`;
  return { hook, changes: [], manual: { instruction, line: lefthookLines(relative(top, hook)) } };
}

function inGitFolder(setup: HookSetup, hook: string): Plan {
  const changes = wrapHook(setup.hooksDir);
  return changes ? { hook, changes } : addByHand(hook, "Something has replaced drover's hook.");
}

/** Decides how drover joins the pre-push hook without displacing any hook that runs now. It changes nothing. */
export function planHook(setup: HookSetup): Plan {
  const { top, commonDir, hooksDir, scope } = setup;
  const hook = join(hooksDir, "pre-push");
  const forwarded = (): Plan => ({
    hook: join(commonDir, FORWARDING_FOLDER, "pre-push"),
    changes: forwardHooks(setup),
  });

  if (scope === "local" && basename(hooksDir) === FORWARDING_FOLDER) return forwarded();
  if (callsDrover(readText(hook))) return alreadyCalled(hook);
  const managed = husky(setup) ?? lefthook(setup);
  if (managed) return managed;

  const committed = physical(join(top, COMMITTED_FOLDER));
  if (!scope && hooksIn(hooksDir).length === 0 && isInside(top, committed)) return committedFolder(setup, committed);
  if (isInside(commonDir, hooksDir)) return inGitFolder(setup, hook);
  if (isInside(top, hooksDir)) return projectHook(setup, hook);
  if (["", "global", "system"].includes(scope)) return forwarded();
  return addByHand(hook, "core.hooksPath points outside this repository, where drover changes nothing.");
}
