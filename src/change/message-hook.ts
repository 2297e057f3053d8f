// The repository's commit-msg hook. It runs only in the sandbox, on a checkout of the base that no agent has been in.
import { mkdirSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { FORWARDING_FOLDER } from "../config/names.ts";
import { type BaseBranch, checkOutInstalled } from "../dispatch/repair.ts";
import type { Author } from "../git/author.ts";
import { configEnvironment } from "../git/git.ts";
import type { Tree } from "../git/tree.ts";
import type { Repo } from "../repo/repo.ts";
import { AgentWorkspace } from "../run/agent-workspace.ts";
import { borrowedBy } from "../run/workspace.ts";
import { capture } from "../system/exec.ts";
import { isExecutable, physical } from "../system/files.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { isInside } from "../system/paths.ts";
import { confine, confinedEnvironment } from "../system/sandbox/sandbox.ts";

const HUSKY = ".husky/commit-msg";
const USUAL_PLACES: readonly string[] = [HUSKY, ".githooks/commit-msg", ".git-hooks/commit-msg", ".hooks/commit-msg"];
const LIMIT_MS = 300_000;
const MOST_OUTPUT = 1 << 20;

// The message goes in and out through pipes, so that drover opens no file that the hook could have made a link.
// Hooks read the branch's name and MERGE_HEAD. Those of husky 8 load a file that only its install writes.
const SCRIPT = `branch=refs/heads/$1 merged=$2 file=.git/COMMIT_EDITMSG; shift 2
cat >$file
git update-ref "$branch" HEAD && git symbolic-ref HEAD "$branch"
[ -z "$merged" ] || echo "$merged" >.git/MERGE_HEAD
[ ! -d .husky ] || { mkdir -p .husky/_ && : >.husky/_/husky.sh; }
PATH=$PWD/node_modules/.bin:$PATH
"$@" $file >&2 && cat $file`;

export interface MessageHook {
  path: string;
  command: string[];
  /** What it needs from outside the checkout. */
  readable: string[];
}

/** Where git would look in the author's clone, past the hooks that drover wrote to forward to it. */
async function hookOfClone({ git }: Author): Promise<{ path: string; tracked?: string } | undefined> {
  const [folders, settings] = await Promise.all([
    // The last of these fails in a bare repository.
    git.askUnshielded(["rev-parse", "--path-format=absolute", "--git-common-dir", "--show-toplevel"]),
    git.askUnshielded(["config", "--null", "--type=path", "--get-all", "core.hooksPath"]),
  ]);
  const [commonDir, top] = folders.stdout.split("\n");
  if (!commonDir) return undefined;
  const chosen = settings.stdout.split("\0").findLast((path) => path && basename(path) !== FORWARDING_FOLDER);
  const path = resolve(top || commonDir, chosen ?? join(commonDir, "hooks"), "commit-msg");
  const file = physical(path);
  const isInWorktree = top && isInside(file, physical(top)) && !isInside(file, physical(commonDir));
  return { path, tracked: isInWorktree ? relative(physical(top), file) : undefined };
}

/** What a sandbox has to show for a hook. Hooks load their neighbours, but a folder by another name may hold anything. */
export function pathsOfHook(path: string): string[] {
  return /hooks/i.test(basename(dirname(path))) ? [dirname(path), path] : [path];
}

/** The hook of the author's clone, or else the one that the base ships. One in the worktree counts as the base has it. */
export async function findMessageHook(base: Tree, author: Author): Promise<MessageHook | undefined> {
  const own = await hookOfClone(author);
  if (own && !own.tracked && isExecutable(own.path))
    return { path: own.path, command: [own.path], readable: pathsOfHook(own.path) };
  const places = [...(own?.tracked ? [own.tracked] : []), ...USUAL_PLACES];
  const entries = await base.at(places);
  const path = places.find((place) =>
    entries.some((entry) => entry.path === place && (place === HUSKY || entry.mode !== "100644")),
  );
  return path ? { path, command: path === HUSKY ? ["sh", "-e", path] : [`./${path}`], readable: [] } : undefined;
}

export interface HookCall extends BaseBranch {
  author: Author;
  branch: string;
  message: string;
  /** The second parent of a merge. */
  merges?: string;
  interrupt: Interrupt;
}

/** The message as the hook leaves it, or what it said in refusing it. */
export async function runMessageHook(
  repo: Repo,
  { command, readable }: MessageHook,
  call: HookCall,
): Promise<{ message: string } | { refusal: string }> {
  const { author, branch, merges = "", base, interrupt } = call;
  await using place = await AgentWorkspace.open(repo, base.sha, interrupt, "hook");
  await checkOutInstalled(place, base, call);
  const { workspace, worktree } = place;
  const tools = workspace.path("tools");
  mkdirSync(tools, { recursive: true });
  const confined = confine(["sh", "-c", SCRIPT, "sh", branch, merges, ...command], {
    writable: [worktree, tools],
    readable: [...readable, ...borrowedBy(repo, workspace)],
    hidden: repo.privatePaths,
  });
  const identity = { "user.name": author.name, "user.email": author.address };
  const { exitCode, stdout, stderr } = await capture(confined, {
    cwd: worktree,
    env: { ...configEnvironment(identity, confinedEnvironment(tools)), [place.run.marker]: "hook" },
    stdin: call.message,
    signal: interrupt.stop,
    timeout: LIMIT_MS,
    maxBuffer: MOST_OUTPUT,
  });
  interrupt.stop.throwIfAborted();
  if (exitCode === 0 && stdout.trim()) return { message: stdout };
  return { refusal: stderr.trim() || (exitCode === 0 ? "it left the message empty" : `exit code ${exitCode}`) };
}
