import { quoted } from "../../../../scripts/shell/commands.ts";
import { placeholder } from "../../../../scripts/shell-task.ts";
import type { Obstacle } from "../report.ts";
import type { WorkflowStep } from "../schema.ts";
import { fill, type Scope, WORKTREE } from "../scope.ts";

const HEAD = /^$|head[._](sha|ref)|github\.(sha|ref)\b|refs\/pull\/|merge_commit_sha/;
const BASE = /^\$\{\{\s*github\.(base_ref|event\.(pull_request\.base\.(sha|ref)|repository\.default_branch))\s*\}\}$/;
const RUNNERS_TOKEN = /^(\$\{\{\s*(github\.token|secrets\.GITHUB_TOKEN)\s*\}\})?$/;

function isOwnRepository({ with: { repository = "" } }: WorkflowStep, scope: Scope): boolean {
  return (
    /github\.repository\b|(head|base)\.repo/.test(repository) ||
    ["", scope.repository].some((one) => one === fill(repository, scope))
  );
}

/** Whether a checkout is of the commit that is being checked. */
export function checksOutTheCommit(step: WorkflowStep, scope: Scope): boolean {
  const { ref = "" } = step.with;
  return (
    isOwnRepository(step, scope) && (HEAD.test(ref) || ["", placeholder("sha")].some((one) => one === fill(ref, scope)))
  );
}

/** Whether it is of the branch that the pull request goes into. */
export function checksOutTheBase(step: WorkflowStep, scope: Scope): boolean {
  const { ref = "" } = step.with;
  return isOwnRepository(step, scope) && (BASE.test(ref) || fill(ref, scope) === scope.baseBranch);
}

function fetchScript(source: string, ref: string, given: Record<string, string>): string {
  const path = quoted(given.path ?? "");
  const depth = given["fetch-depth"] || "1";
  const submodules = `submodule update -q --init${given.submodules === "recursive" ? " --recursive" : ""}`;
  const commands = [
    `remote add origin ${source}`,
    `fetch -q ${depth === "0" ? "--tags" : `--depth ${quoted(depth)}`} origin ${ref}`,
    "checkout -q FETCH_HEAD",
    ...(/^(true|recursive)$/.test(given.submodules ?? "") ? [submodules] : []),
  ];
  return [`git init -q ${path}`, ...commands.map((command) => `git -C ${path} ${command}`)].join("\n");
}

/** The commands that put the base, or a public repository, into a folder of its own; or why there are none. */
export function checkoutScript(step: WorkflowStep, given: Record<string, string>, scope: Scope): string | Obstacle {
  const another: Obstacle = { kind: "action", reason: "it checks out another commit" };
  if (given.lfs === "true") return { kind: "action", reason: "it checks out files from Git LFS" };
  if (checksOutTheBase(step, scope)) return fetchScript(`"${WORKTREE}"`, placeholder("base"), given);
  const isKnown = given.repository && (given.ref !== undefined || !step.with.ref);
  if (isOwnRepository(step, scope) || !isKnown) return another;
  if (step.with["ssh-key"] || !RUNNERS_TOKEN.test(step.with.token ?? ""))
    return { kind: "secret", reason: "it checks out another repository with a secret" };
  // The same name on another forge would be a stranger's repository.
  const server = given["github-server-url"] || scope.server;
  if (!server) return { kind: "action", reason: "it checks out a repository of a forge that drover does not know" };
  return fetchScript(quoted(`${server.replace(/\/$/, "")}/${given.repository}`), quoted(given.ref || "HEAD"), given);
}
