// codex cannot reopen a path below a denied folder for reading. Each function says the same rules without doing so.
import { join } from "node:path";
import { foldersAbove } from "../../system/paths.ts";
import type { SandboxRule } from "../../system/sandbox/rules.ts";
import { entriesOf } from "../../system/user-paths.ts";

/** codex makes these anew. */
const OWN_FOLDERS: string[] = ["/dev", "/proc"];

/** In place of a rule for a folder that is `divided`, one for each thing in it that has no rule yet. */
function divide(rule: SandboxRule, divided: Set<string>, rules: SandboxRule[]): SandboxRule[] {
  if (!divided.has(rule.path)) return [rule];
  return entriesOf(rule.path)
    .filter((entry) => !entry.isSymbolicLink())
    .map(({ name }) => join(rule.path, name))
    .filter((path) => !OWN_FOLDERS.includes(path) && !rules.some((other) => other.path === path))
    .flatMap((path) => divide({ path, access: rule.access }, divided, rules));
}

function leadingTo(rules: SandboxRule[]): Set<string> {
  return new Set(rules.flatMap(({ path }) => foldersAbove(path)));
}

/** For a profile that starts from nothing: such a hidden folder is left out, and what lies around it is named. */
export function showingAround(given: SandboxRule[]): SandboxRule[] {
  const rules: SandboxRule[] = [{ path: "/", access: "readable" }, ...given];
  const aboveShown = leadingTo(rules.filter(({ access }) => access !== "hidden"));
  const leftOut = rules.filter(({ path, access }) => access === "hidden" && aboveShown.has(path));
  const divided = leadingTo(leftOut);
  return rules
    .filter((rule) => !leftOut.includes(rule))
    .flatMap((rule) => (rule.access === "hidden" ? [rule] : divide(rule, divided, rules)));
}

/** For a profile that starts from the whole disk: what lies around the readable path is denied. */
export function hidingAround(rules: SandboxRule[]): SandboxRule[] {
  const divided = leadingTo(rules.filter(({ access }) => access === "readable"));
  return rules.flatMap((rule) => (rule.access === "hidden" ? divide(rule, divided, rules) : [rule]));
}
