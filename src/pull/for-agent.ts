// What a coding agent may do to a pull request: push to one of the user's, and decide nothing in their place.

import { trackPushed } from "../change/in-agents-clone.ts";
import { pushCommit } from "../change/push.ts";
import { identityOf } from "../forge/forge.ts";
import type { PullRequest } from "../forge/pulls.ts";
import { GitError } from "../git/git.ts";
import { isAncestor } from "../git/history.ts";
import type { Published } from "../repo/branch.ts";
import type { HostedRepo } from "../repo/hosted.ts";
import type { Repo } from "../repo/repo.ts";
import { withCounterpart } from "../store/events.ts";
import { pullSubject } from "../store/subject.ts";
import { DroverError } from "../system/errors.ts";
import { approvalIn } from "./events.ts";
import { withMirror } from "./merge/built-on.ts";
import { Session } from "./session.ts";
import { findSummary, pullHistory } from "./stored.ts";

function requireUndecided({ store, id }: HostedRepo, number: number): void {
  if (withCounterpart(store, pullSubject(id, number)).length > 1)
    throw new DroverError(`#${number} belongs to a task, which only the user moves on. Nothing was done.`);
  if (approvalIn(pullHistory(store, id, number)))
    throw new DroverError(
      `The user has approved the merge of #${number}, so it is theirs from here. Nothing was done.`,
    );
}

/** The same dealings, with the gate and the provider that the user last chose. */
export function agentsSession({ hosted, number, options }: Session): Session {
  requireUndecided(hosted, number);
  const choices = { ...findSummary(hosted.store, hosted.id, number)?.choices, only: options.choices.only };
  return new Session(hosted, number, { ...options, choices });
}

/** `known` is the open pull request of that branch. */
export async function requireAgentMayPush(
  hosted: HostedRepo,
  { remotes }: Repo,
  { repo }: Published,
  known: PullRequest | undefined,
): Promise<void> {
  // A branch's settings can name any address, and only the remotes are held fixed.
  if (!remotes.all.some(({ identity }) => identity === identityOf(repo)))
    throw new DroverError(`Git would push to ${identityOf(repo)}, which is none of the remotes. Nothing was pushed.`);
  if (!known) return;
  requireUndecided(hosted, known.number);
  if (known.author.toLowerCase() !== (await hosted.forge.viewer()).toLowerCase())
    throw new DroverError(`#${known.number} is ${known.author}'s, so only the user can push to it.`);
}

interface AgentsPush {
  destination: Published;
  local: string;
  known: PullRequest | undefined;
  sha: string;
}

/** Makes a branch, or fast-forwards a pull request's. A push to any other, such as a release's, could be a merge. */
export async function pushForAgent(
  hosted: HostedRepo,
  repo: Repo,
  { destination, local, known, sha }: AgentsPush,
  signal: AbortSignal,
): Promise<void> {
  const { remote, branch } = destination;
  const from = known && (await hosted.fetchPull(known)).head.sha;
  const moved = new GitError(`Nothing was pushed, because ${branch} has commits that ${local} lacks.`);
  if (from && !(await isAncestor(withMirror(hosted, repo), from, sha))) throw moved;
  const push = { repo: destination.repo, branch, from, to: sha, lender: repo.clone };
  const result = await pushCommit(hosted, push, signal);
  if (result.outcome === "refused") throw new DroverError(`Nothing was pushed. ${result.message}`);
  if (result.outcome === "moved") {
    if (known) throw moved;
    throw new DroverError(
      `Nothing was pushed, because the forge already has a branch ${branch}, with no open pull request. ` +
        'Give the branch a new name, or ask the user to run "drover open".',
    );
  }
  if (repo.remotes.all.some(({ name }) => name === remote)) await trackPushed(repo, remote, branch, local, sha);
}
