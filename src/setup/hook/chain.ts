// Two ways to run drover after hooks that exist already, in whatever language, without editing them.
import { basename, dirname, join } from "node:path";
import { FORWARDING_FOLDER } from "../../config/names.ts";
import { readText } from "../../system/files.ts";
import type { HookChange } from "./changes.ts";
import { FORWARDING_HOOK, type Hook, KEPT_SUFFIX, wrappingHook } from "./scripts.ts";
import { type HookSetup, hooksIn, sortedNamesIn } from "./survey.ts";

// Forwarded even while missing, in case they are added later. Git's other hooks run too often for that, or change
// what git does merely by existing.
const EVERYDAY_HOOKS: readonly string[] = [
  ...["pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit"],
  ...["applypatch-msg", "pre-applypatch", "post-applypatch", "sendemail-validate"],
  ...["pre-rebase", "post-rewrite", "post-checkout", "post-merge", "pre-push", "pre-auto-gc"],
];

/**
 * Puts drover's hook in the place of the folder's. Hooks find things by their own name, depth and neighbours, so the old
 * one moves to a folder alongside, with links to the rest. Returns nothing if that would overwrite a different hook,
 * kept by an earlier install.
 */
export function wrapHook(hook: Hook, file: string): HookChange[] | undefined {
  const hooksDir = dirname(file);
  const write: HookChange = { kind: "write", path: file, text: wrappingHook(hook) };
  if (!sortedNamesIn(hooksDir).includes(basename(file))) return [write];

  const keptDir = hooksDir + KEPT_SUFFIX;
  const kept = join(keptDir, hook.name);
  const present = sortedNamesIn(keptDir);
  if (present.includes(hook.name) && readText(kept) !== readText(file)) return undefined;
  // A wrapper would take such a link for the hook that it replaced.
  const unlinked = [hook.name, basename(file), "pre-push", ...present];
  const links = sortedNamesIn(hooksDir)
    .filter((name) => !unlinked.includes(name) && !name.endsWith(".sample"))
    .map(
      (name): HookChange => ({ kind: "link", path: join(keptDir, name), target: join("..", basename(hooksDir), name) }),
    );
  return [...links, { kind: "move", path: file, to: kept }, write];
}

/** For hooks that other repositories share: this clone gets a folder of its own, whose hooks call them. All but `hook`. */
export function forwardHooks(hook: Hook, { commonDir, hooksDir, inheritedHooksDir }: HookSetup): HookChange[] {
  const folder = join(commonDir, FORWARDING_FOLDER);
  const present = sortedNamesIn(folder);
  const changes = [...new Set([...EVERYDAY_HOOKS, ...hooksIn(inheritedHooksDir)])]
    .filter((name) => name !== hook.name && !present.includes(name))
    .map((name): HookChange => ({ kind: "write", path: join(folder, name), text: FORWARDING_HOOK }));
  // Absolute, because git would look for a relative one in each linked worktree.
  return hooksDir === folder ? changes : [...changes, { kind: "config", key: "core.hooksPath", value: folder }];
}
