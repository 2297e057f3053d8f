import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { quoted } from "../../../scripts/shell/commands.ts";
import { placeholder } from "../../../scripts/shell-task.ts";
import type { Guard } from "./condition.ts";
import type { Event, Workflow } from "./schema.ts";
import { WORKTREE } from "./scope.ts";

const SOURCE_FILE =
  /\.([cm]?[jt]sx?|vue|svelte|pyi?|go|rs|rb|java|kt|scala|swift|[ch](c|pp|xx)?|cs|php|exs?|zig|dart)$/;
/** A filter that takes in more of the source than this is one that ordinary pull requests meet. */
const ORDINARY_SHARE = 0.1;
const SIDE_BRANCH = /release|stable|hotfix|gh-pages|prod/;

/** Its trigger for pull requests; not one that fires only as they are closed or labelled, or for side branches. */
export function pullEvent({ on }: Workflow): Event | undefined {
  return [on.pull_request, on.pull_request_target].find(
    (event) =>
      event !== undefined &&
      (event.types.length === 0 || event.types.some((type) => /^(opened|synchronized?)$/.test(type))) &&
      (event.branches.length === 0 || !event.branches.every((branch) => SIDE_BRANCH.test(branch))),
  );
}

export function pushEvent({ on: { push } }: Workflow): Event | undefined {
  if (!push) return undefined;
  const onlyTags =
    push.branches.length + push["branches-ignore"].length === 0 && push.tags.length + push["tags-ignore"].length > 0;
  return onlyTags ? undefined : push;
}

/** Whether a push to a pull request's branch starts it, so that its result shows on the pull request. */
export function runsOnEveryBranch(workflow: Workflow): boolean {
  const branches = pushEvent(workflow)?.branches;
  return branches !== undefined && (branches.length === 0 || branches.some((branch) => /^\*+$/.test(branch)));
}

/** The usual branch that its triggers or its conditions name. */
export function baseBranchOf(workflow: Workflow, { branches }: Event): string {
  return /["'](main|master)["']/.exec(JSON.stringify([branches, workflow]))?.[1] ?? "main";
}

/** A workflow's pattern as ordinary globs. There `**.go` crosses folders, and `?` makes a character optional. */
function globsOf(pattern: string): string[] {
  if (/.\?/.test(pattern)) return [pattern.replace(/.\?/, ""), pattern.replace(/(.)\?/, "$1")].flatMap(globsOf);
  return [
    pattern
      .replace(/^(!?)\.?\//, "$1")
      .replace(/\*\*(?=[^/])/g, "**/*")
      .replace(/(?<=[^/!])\*\*$/, "*"),
  ];
}

export interface PathFilter {
  ignore: string[];
  /** Set where only unusual changes start the workflow: its steps then run only for those. */
  guard?: Guard;
}

export function pathFilterOf(files: RepoFiles, event: Event): PathFilter {
  const patterns = event.paths.flatMap(globsOf);
  const wanted = patterns.filter((glob) => !glob.startsWith("!"));
  const takenBack = patterns
    .slice(patterns.findLastIndex((glob) => !glob.startsWith("!")) + 1)
    .map((glob) => glob.slice(1));
  const ignore = [...event["paths-ignore"].flatMap(globsOf), ...takenBack].filter(
    (glob) => !/^!?$|(^!?|\/)(\.\.|\.git)(\/|$)/.test(glob),
  );
  const globs = wanted.map((glob) => new Bun.Glob(glob));
  const sources = files.paths.filter((path) => SOURCE_FILE.test(path));
  const pool = sources.length > 0 ? sources : files.paths.filter((path) => !path.startsWith("."));
  const matched = pool.filter((path) => globs.some((glob) => glob.match(path)));
  if (wanted.length === 0 || matched.length > pool.length * ORDINARY_SHARE) return { ignore };
  const specs = wanted.map((glob) => quoted(`:(glob)${glob}`)).join(" ");
  // With no base to compare with, git fails and the step runs.
  return {
    ignore,
    guard: { skipIf: `git -C "${WORKTREE}" diff --quiet "${placeholder("base")}" HEAD -- ${specs}`, env: {} },
  };
}
