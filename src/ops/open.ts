import * as v from "valibot";
import { pushOwnCommit } from "../change/push.ts";
import { findConfig } from "../check/config/source.ts";
import { storedValidation } from "../dispatch/stored.ts";
import type { PullRequest } from "../forge/pulls.ts";
import { withoutCredentials } from "../forge/remote-url.ts";
import type { Commit } from "../git/clone.ts";
import { resolveCommit } from "../git/clone.ts";
import { type Git, GitError } from "../git/git.ts";
import { listCommits, madeHere } from "../git/history.ts";
import { Tree } from "../git/tree.ts";
import { pushForAgent, requireAgentMayPush } from "../pull/for-agent.ts";
import { builtOn, withMirror } from "../pull/merge/built-on.ts";
import { amend, findOrOpen } from "../pull/merge/open.ts";
import { markShown } from "../pull/merge/shown.ts";
import { rememberStack } from "../pull/observe/stack.ts";
import { refreshSummary } from "../pull/refresh.ts";
import type { Destination } from "../repo/branch.ts";
import { currentBranch, destinationOf } from "../repo/branch.ts";
import { HostedRepo } from "../repo/hosted.ts";
import { describeDelivery, warnOfReport, wasRefused } from "../repo/publish.ts";
import type { Repo } from "../repo/repo.ts";
import { openRepo } from "../repo/repo.ts";
import { stackOn } from "../repo/stack.ts";
import { listedSummary } from "../service/sweep/classify.ts";
import { pullSubject } from "../store/subject.ts";
import { DroverError, ExitCode } from "../system/errors.ts";
import { isForAgent } from "../system/for-agent.ts";
import { oneLine, plural, shellWord, shortSha, someOf } from "../system/text.ts";
import { validateAloud } from "./check.ts";
import type { OpContext } from "./context.ts";
import { callerOf, checked, maybeFlag, maybeText } from "./context.ts";

export const openInput = v.object({ base: maybeText, title: maybeText, body: maybeText, dryRun: maybeFlag });
export type OpenInput = v.InferInput<typeof openInput>;

export type Opened =
  | {
      outcome: "would-open";
      sha: string;
      remote: string;
      branch: string;
      base: string;
      title: string;
      known?: PullRequest;
    }
  /** `movedTo` is its new base. `wasRefused`: the forge did not take the status. */
  | {
      outcome: "opened";
      pr: number;
      movedTo?: string;
      url: string;
      sha: string;
      created: boolean;
      wasRefused: boolean;
    };

/** Throws unless the commit has passed, passes now or has no checks. */
async function requirePass(context: OpContext, repo: Repo, commit: Commit): Promise<void> {
  if (!(await findConfig(new Tree(repo.clone.git, commit.tree))))
    return context.emit({ type: "notice", text: "This commit has no drover config, so no checks ran." });
  if (storedValidation(repo, commit.sha)?.result.state === "success")
    return context.emit({ type: "notice", text: `${shortSha(commit.sha)} has already passed.` });
  const { stop } = context.interrupt();
  const { result } = await validateAloud(
    context,
    repo,
    commit,
    {},
    ({ state }) => state !== "success" && !stop.aborted,
  );
  stop.throwIfAborted();
  if (result.state === "success") return;
  const [why, remedy, code] =
    result.state === "failure"
      ? ["did not pass", "Commit a fix", ExitCode.failed]
      : ["could not be checked", "Mend the cause above", ExitCode.couldNotRun];
  const more = `, because ${shortSha(commit.sha)} ${why}. ${remedy}, and run "drover open" again`;
  // An agent's tool names its own next step.
  throw new DroverError(`Nothing was pushed${context.attended ? more : ""}.`, code);
}

/** The branch's own commit messages, oldest first. */
function messagesSince(git: Git, base: Commit, head: Commit): Promise<string[]> {
  const range = `${base.sha}..${head.sha}`;
  return git.list(["log", "-z", "--reverse", "--no-merges", "--no-show-signature", "--format=%B", range]);
}

/** With `push.default = upstream`, git's choice may be the base of the pull request that an earlier `--base` opened. */
async function whereTo({ forge }: HostedRepo, repo: Repo, local: string, bases: string[]): Promise<Destination> {
  const gits = await destinationOf(repo, local, bases);
  if (gits.branch === local) return gits;
  const apart = await destinationOf(repo, local, [...bases, gits.branch]);
  const own = await forge.findOpen(apart.repo, apart.branch);
  // Or it was the base, until its own pull request landed.
  return own && (own.base.branch === gits.branch || !(await forge.findOpen(gits.repo, gits.branch))) ? apart : gits;
}

/** The open pull request there. Throws if there is none, and the push may be meant for that of the tracked branch. */
async function pullAt({ forge }: HostedRepo, local: string, to: Destination): Promise<PullRequest | undefined> {
  const own = await forge.findOpen(to.repo, to.branch);
  const other = !own && to.rival && (await forge.findOpen(to.rival.repo, to.rival.branch));
  if (!other || !to.rival) return own;
  const [remote, { branch }] = [withoutCredentials(to.rival.remote), to.rival];
  const orOwn = branch === local ? '"git branch --unset-upstream"' : `"drover open --base ${branch}"`;
  throw new DroverError(
    `${local} tracks ${remote}/${branch}, which has the pull request ${other.url}, but "git push" would not go there. ` +
      `To update that one, run "git push ${remote} HEAD:${branch}". For one of its own, run ${orOwn}.`,
  );
}

/** People often name a base as their clone does: `origin/main`. A branch that really has such a name comes first. */
async function branchMeant(hosted: HostedRepo, { remotes }: Repo, name: string): Promise<string> {
  const prefix = `${remotes.base?.name}/`;
  if (!name.startsWith(prefix)) return name;
  return hosted.fetchBranch(name).then(
    () => name,
    () => name.slice(prefix.length),
  );
}

/** What the pull request has that the commit lacks, and what to run. Nothing if that is not why a push failed. */
async function whyBehind(
  hosted: HostedRepo,
  repo: Repo,
  pull: PullRequest,
  { local, remote, commit }: { local: string; remote: string; commit: Commit },
): Promise<string | undefined> {
  const { head } = await hosted.fetchPull(await hosted.forge.pull(pull.number));
  const both = withMirror(hosted, repo);
  const [lacking, own, made] = await Promise.all([
    listCommits(both, ["--first-parent", `${commit.sha}..${head.sha}`]),
    listCommits(both, ["--max-count=1", commit.sha, `^${head.sha}`]),
    madeHere(repo.clone.git, [`refs/heads/${local}`]),
  ]);
  if (lacking.length === 0) return undefined;
  const where = `${shellWord(remote)} ${shellWord(pull.head.branch)}`;
  const others = lacking.filter(({ sha }) => !made.includes(sha));
  if (others.length === 0) {
    const push = `git push --force-with-lease ${shellWord(remote)} HEAD:${shellWord(pull.head.branch)}`;
    return `Nothing was pushed, because you have rewritten commits of #${pull.number}. To replace them, run "${push}", then "drover open".`;
  }
  const who = others.every(({ byDrover }) => byDrover) ? "drover" : "someone";
  const named = others.map(({ sha, message }) => `${shortSha(sha)} ${oneLine(message.split("\n", 1)[0] ?? "", 72)}`);
  return (
    `Nothing was pushed, because ${who} has pushed ${plural(others.length, "commit")} to #${pull.number} that ${local} lacks ` +
    `(${someOf(named, 3)}). Run "git pull ${own.length > 0 ? "--rebase" : "--ff-only"} ${where}", then "drover open".`
  );
}

async function pushAsUser(hosted: HostedRepo, repo: Repo, to: Destination, local: string, sha: string): Promise<void> {
  await pushOwnCommit(hosted, repo, to, sha);
  const { git } = repo.clone;
  const upstream = `${withoutCredentials(to.remote)}/${to.branch}`;
  // A convenience, which git declines where it keeps no copy of the remote's branch.
  if (!(await git.setting(`branch.${local}.remote`)))
    await git.attempt(["branch", "--quiet", `--set-upstream-to=${upstream}`, "--", local]);
}

/** The pull request is open even if this look fails, and `status` then says why it did. */
async function noteSummary(
  context: OpContext,
  hosted: HostedRepo,
  pull: PullRequest,
  commits: { headSha: string; baseSha: string },
): Promise<void> {
  const listed = { ...pull, ...commits, address: hosted.forge.address, checks: "none", conflicting: null } as const;
  const known = { ...listedSummary(listed, "drover has yet to look at it"), branch: pull.head.branch };
  await refreshSummary(known, async () => hosted, callerOf(context)).catch(() => {});
}

/** Validates HEAD, pushes it, and opens or finds the branch's pull request. */
export async function openPull(context: OpContext, given: OpenInput): Promise<Opened> {
  const asked = checked(openInput, given);
  if (asked.title?.trim() === "") throw new DroverError("--title needs some text.");
  const { store, cwd } = context;
  const repo = await openRepo(store, cwd);
  const [local, commit, hosted] = await Promise.all([
    currentBranch(repo.clone),
    resolveCommit(repo.clone, "HEAD"),
    HostedRepo.of(repo),
  ]);
  const defaultBranch = await hosted.forge.defaultBranch();
  const input = { ...asked, base: asked.base && (await branchMeant(hosted, repo, asked.base)) };
  if (!local || local === defaultBranch)
    throw new DroverError('Make a branch for the change first, with "git switch -c NAME".');
  if (local === input.base)
    throw new DroverError(`--base names ${local}, the branch that you are on. Name the one below it.`);
  const destination = await whereTo(hosted, repo, local, [defaultBranch, input.base ?? defaultBranch]);
  const { branch } = destination;
  const remote = withoutCredentials(destination.remote);
  const known = await pullAt(hosted, local, destination);
  const baseName =
    input.base ??
    known?.base.branch ??
    (await builtOn(hosted, repo, { names: [local, branch], head: commit }, defaultBranch))?.head.branch ??
    defaultBranch;

  const base = await hosted.fetchBranch(baseName);
  const messages = await messagesSince(withMirror(hosted, repo).git, base, commit);
  if (messages.length === 0 && known?.base.branch !== baseName)
    throw new DroverError(`${local} has no commit that ${baseName} lacks.`);
  const subjects = messages.map((message) => message.split("\n")[0]);
  const title = input.title ?? known?.title ?? subjects[0] ?? local;
  const body =
    input.body ??
    (messages.length === 1 ? (messages[0] ?? "").replace(/^.*/, "") : subjects.map((line) => `- ${line}`).join("\n"));
  const { sha } = commit;
  if (input.dryRun) return { outcome: "would-open", sha, remote, branch, base: baseName, title, known };

  if (isForAgent()) await requireAgentMayPush(hosted, repo, destination, known);
  await requirePass(context, repo, commit);
  const pushing = isForAgent()
    ? pushForAgent(hosted, repo, { destination, local, known, sha }, context.interrupt().stop)
    : pushAsUser(hosted, repo, destination, local, sha);
  await pushing.catch(async (error: unknown) => {
    const why = known && error instanceof GitError && (await whyBehind(hosted, repo, known, { local, remote, commit }));
    throw why ? new DroverError(why) : error;
  });
  const head = { repo: destination.repo, branch };
  const { pull, created } = await findOrOpen(hosted, { head, base: baseName, title, body }, base);
  if (!created) await amend(hosted, pull, input, base);
  const { below } = await stackOn(hosted, baseName, { tip: base.sha, child: pull.number });
  await rememberStack(hosted, pull.number, sha, below, withMirror(hosted, repo));
  if (context.attended)
    markShown(store, pullSubject(repo.id, pull.number), { sha, base: created ? baseName : input.base });
  const delivery = await hosted.publisher.publishWhenPossible(sha, { waitMs: 10_000, retryOn: ["unknown-commit"] });
  if (!delivery.posted) context.emit({ type: "warning", text: describeDelivery(delivery, sha) });
  warnOfReport(delivery, (text) => context.emit({ type: "warning", text }));
  const movedTo = !created && pull.base.branch !== baseName ? baseName : undefined;
  await noteSummary(context, hosted, pull, { headSha: sha, baseSha: base.sha });
  return { outcome: "opened", movedTo, pr: pull.number, url: pull.url, sha, created, wasRefused: wasRefused(delivery) };
}
