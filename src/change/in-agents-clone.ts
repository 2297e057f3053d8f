// What a push does in the user's clone, when an agent could have written to that clone: all of it in the sandbox.
import { join } from "node:path";
import { borrowing } from "../git/clone.ts";
import { servedWorktree } from "../git/shield.ts";
import type { HostedRepo } from "../repo/hosted.ts";
import type { Repo } from "../repo/repo.ts";
import { agentsSandbox } from "../run/confinement.ts";
import { borrowedBy, Workspace } from "../run/workspace.ts";
import { type Captured, type CaptureOptions, capture } from "../system/exec.ts";
import { ensureFolder, isExecutable } from "../system/files.ts";
import { isInside } from "../system/paths.ts";
import type { PathRules } from "../system/sandbox/sandbox.ts";
import { printable } from "../system/text.ts";
import { pathsOfHook } from "./message-hook.ts";

const LIMIT_MS = 1_800_000;
const MOST_OUTPUT = 16 << 20;

const TRACK = `git update-ref -m "update by push" "refs/remotes/$1/$2" "$4" &&
{ git config "branch.$3.remote" || git branch --quiet "--set-upstream-to=$1/$2" -- "$3"; }`;

/** The command can read the clone, as the agent can. */
async function runConfined(
  repo: Repo,
  command: string[],
  { readable = [], writable = [] }: Partial<PathRules>,
  options: CaptureOptions,
): Promise<Captured> {
  const sandbox = agentsSandbox(repo);
  if (!sandbox) throw new Error("Work for an agent always has a sandbox");
  const { commonDir, worktree = commonDir } = repo.clone;
  // An agent could make a worktree of any folder that it can write to, such as one in /tmp with the user's sockets.
  const top = servedWorktree() ?? commonDir;
  const cwd = isInside(worktree, top) ? worktree : top;
  using workspace = new Workspace(commonDir, "", "agent-push");
  const tools = workspace.path("tools");
  ensureFolder(tools);
  const env = { ...sandbox.confinedEnvironment(tools), ...options.env };
  const shown = [top, commonDir, ...borrowedBy(repo, workspace), ...readable];
  const confined = sandbox.confine(command, {
    writable: [tools, ...writable],
    readable: shown.filter((path) => !writable.includes(path)),
    hidden: [],
  });
  return await capture(confined, { ...options, cwd, env, timeout: LIMIT_MS, maxBuffer: MOST_OUTPUT });
}

/** Asks the clone's pre-push hook, as git would. Nothing if there is none, or it agrees. */
export async function objectionOfHook(
  { user, clone: mirror }: HostedRepo,
  { url, ref, from, to }: { url: string; ref: string; from: string | undefined; to: string },
  signal: AbortSignal,
): Promise<string | undefined> {
  if (!user) return undefined;
  const { git } = user.clone;
  const question = ["rev-parse", "--path-format=absolute", "--git-path", "hooks"] as const;
  const hook = join(git.outputOf(question, await git.askUnshielded(question)), "pre-push");
  if (!isExecutable(hook)) return undefined;
  const objects = join(mirror.commonDir, "objects");
  const readable = [objects, ...pathsOfHook(hook)];
  const { exitCode, stdout, stderr } = await runConfined(
    user,
    [hook, user.remotes.all.find((remote) => remote.url === url)?.name ?? url, url],
    { readable },
    {
      // Git LFS has no login in there, and the push sends its files.
      env: borrowing([objects], { GIT_LFS_SKIP_PUSH: "1" }),
      stdin: `${to} ${to} ${ref} ${from ?? "0".repeat(to.length)}\n`,
      signal,
    },
  );
  signal.throwIfAborted();
  if (exitCode === 0) return undefined;
  const said = printable(`${stdout}\n${stderr}`).trim().split("\n").slice(-20).join("\n");
  return `The pre-push hook refused, in drover's sandbox, where it cannot write to the clone or use your logins.\n${said}`;
}

/** Moves the clone's copy of a remote's branch, and has `local` track it unless it tracks another. Only a convenience. */
export async function trackPushed(
  repo: Repo,
  remote: string,
  branch: string,
  local: string,
  sha: string,
): Promise<void> {
  const command = ["/bin/sh", "-c", TRACK, "sh", remote, branch, local, sha];
  await runConfined(repo, command, { writable: [repo.clone.commonDir] }, {});
}
