import { currentBranch, type Destination, destinationOf } from "../../repo/branch.ts";
import { findConfig } from "../../check/config/source.ts";
import { Hosted } from "../../repo/hosted.ts";
import { openProject, type Project } from "../../repo/repo.ts";
import { wasRefused } from "../../repo/publish.ts";
import { DEFAULT_JOBS } from "../../check/schedule.ts";
import { storedValidation } from "../../check/unattended.ts";
import { validate } from "../../check/validate.ts";
import type { PullRequest } from "../../forge/pulls.ts";
import { withoutCredentials } from "../../forge/remote-url.ts";
import { type Commit, resolveCommit } from "../../git/clone.ts";
import { Git } from "../../git/git.ts";
import { Tree } from "../../git/tree.ts";
import { rememberOpened } from "../../status/branch/pull.ts";
import { findOrOpen } from "../../pull/merge/open.ts";
import { markShown } from "../../pull/merge/shown.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { watchSignals } from "../../system/interrupt.ts";
import { shortSha } from "../../system/text.ts";
import { printJson } from "../command.ts";
import { CheckProgress } from "../render/check-progress.ts";
import { describeDelivery, printSummary } from "../render/check-summary.ts";
import { Output } from "../render/output.ts";

export interface OpenFlags {
  base?: string;
  title?: string;
  body?: string;
  dryRun?: boolean;
  json?: boolean;
}

/** Throws unless the commit has passed, passes now or has no checks. */
async function requirePass(project: Project, commit: Commit, output: Output): Promise<void> {
  if (!(await findConfig(new Tree(project.clone.git, commit.tree))))
    return output.line("This commit has no drover config, so no checks ran.");
  if (storedValidation(project, commit.sha)?.result.state === "success")
    return output.line(`${shortSha(commit.sha)} has already passed.`);
  const interrupt = watchSignals();
  const progress = new CheckProgress(output);
  const options = { jobs: DEFAULT_JOBS, keepGoing: false, force: false, interrupt, emit: progress.emit };
  const validation = await validate(project, commit, options).finally(() => progress[Symbol.dispose]());
  interrupt.stop.throwIfAborted();
  if (validation.result.state === "success") return;
  await printSummary(output, validation);
  throw new DroverError(
    "Nothing was pushed.",
    validation.result.state === "failure" ? ExitCode.failed : ExitCode.couldNotRun,
  );
}

/** The branch's own commit messages, oldest first. */
async function messagesSince(hosted: Hosted, { clone }: Project, base: Commit, head: Commit): Promise<string[]> {
  const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(`${hosted.mirror.clone.commonDir}/objects`) };
  return clone.git.list(
    ["log", "-z", "--reverse", "--no-merges", "--no-show-signature", "--format=%B", `${base.sha}..${head.sha}`],
    { env },
  );
}

/** With `push.default = upstream`, git's choice may be the base of the pull request that an earlier `--base` opened. */
async function whereTo({ pulls }: Hosted, project: Project, local: string, bases: string[]): Promise<Destination> {
  const gits = await destinationOf(project, local, bases);
  if (gits.branch === local) return gits;
  const apart = await destinationOf(project, local, [...bases, gits.branch]);
  return (await pulls.findOpen(apart.repo, apart.branch))?.base.branch === gits.branch ? apart : gits;
}

/** The open pull request there. Throws if there is none, and the push may be meant for that of the tracked branch. */
async function pullAt({ pulls }: Hosted, local: string, to: Destination): Promise<PullRequest | undefined> {
  const own = await pulls.findOpen(to.repo, to.branch);
  const other = !own && to.rival && (await pulls.findOpen(to.rival.repo, to.rival.branch));
  if (!other || !to.rival) return own;
  const [remote, { branch }] = [withoutCredentials(to.rival.remote), to.rival];
  const orOwn = branch === local ? '"git branch --unset-upstream"' : `"drover open --base ${branch}"`;
  throw new DroverError(
    `${local} tracks ${remote}/${branch}, which has the pull request ${other.url}, but "git push" would not go there. ` +
      `To update that one, run "git push ${remote} HEAD:${branch}". For one of its own, run ${orOwn}.`,
  );
}

export async function open(flags: OpenFlags): Promise<ExitCode> {
  const output = Output.for(flags);
  const project = await openProject();
  const [local, commit, hosted] = await Promise.all([
    currentBranch(project.clone),
    resolveCommit(project.clone, "HEAD"),
    Hosted.of(project),
  ]);
  const defaultBranch = await (await hosted.forge.progress()).defaultBranch();
  if (!local || local === flags.base || local === defaultBranch)
    throw new DroverError('Make a branch for the change first, with "git switch -c NAME".');
  const destination = await whereTo(hosted, project, local, [defaultBranch, flags.base ?? defaultBranch]);
  const { repo, branch } = destination;
  const remote = withoutCredentials(destination.remote);
  const known = await pullAt(hosted, local, destination);
  const baseName = known?.base.branch ?? flags.base ?? defaultBranch;

  const base = await hosted.fetchBranch(baseName);
  const messages = await messagesSince(hosted, project, base, commit);
  if (messages.length === 0 && !known) throw new DroverError(`${local} has no commit that ${baseName} lacks.`);
  const subjects = messages.map((message) => message.split("\n")[0]);
  const title = flags.title ?? subjects[0] ?? local;
  const body =
    flags.body ??
    (messages.length === 1 ? (messages[0] ?? "").replace(/^.*/, "") : subjects.map((line) => `- ${line}`).join("\n"));
  if (flags.dryRun) {
    output.line(
      output.paint(
        undefined,
        `Would validate ${shortSha(commit.sha)}, push it to ${remote}/${branch} and ${known ? `keep ${known.url}` : `open the draft "${title}" into ${baseName}`}.`,
      ),
    );
    if (flags.json)
      printJson({ dryRun: true, sha: commit.sha, remote, branch, base: baseName, title, pr: known?.number ?? null });
    return ExitCode.ok;
  }

  await requirePass(project, commit, output);
  const git = new Git(project.clone.git.cwd, hosted.gitLogin);
  await git.run([
    "push",
    "--quiet",
    "--no-follow-tags",
    "--",
    destination.remote,
    `${commit.sha}:refs/heads/${branch}`,
  ]);
  // A convenience, which git declines where it keeps no copy of the remote's branch.
  if (!(await git.setting(`branch.${local}.remote`)))
    await git.attempt(["branch", "--quiet", `--set-upstream-to=${remote}/${branch}`, "--", local]);
  const { pull, created } = await findOrOpen(hosted, { head: { repo, branch }, base: baseName, title, body }, base);
  markShown(
    { repo: project.scope.repo, number: pull.number },
    { sha: commit.sha, base: created ? baseName : undefined },
  );
  rememberOpened(project.scope.repo, branch, pull);
  const delivery = await hosted.publisher.publishWhenPossible(commit.sha, {
    waitMs: 10_000,
    retryOn: ["unknown-commit"],
  });
  if (!delivery.posted) output.line(output.paint("yellow", describeDelivery(delivery, commit.sha)));
  output.line(output.paint(undefined, `${created ? "Opened" : "Updated"} ${pull.url}`));
  if (flags.json) printJson({ pr: pull.number, url: pull.url, sha: commit.sha, created });
  return wasRefused(delivery) ? ExitCode.couldNotRun : ExitCode.ok;
}
