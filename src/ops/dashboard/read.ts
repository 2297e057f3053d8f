// Which head the user has read on the page. It only chooses what to compare with, and no approval ever consults it.

import { seenCommit } from "../../pull/merge/seen.ts";
import { HostedRepo } from "../../repo/hosted.ts";
import type { PullSummary } from "../../status/pulls.ts";
import type { OpContext } from "../context.ts";
import { subjectOf } from "./subject.ts";

/** They are refs, so that a commit outlasts a forced push. */
function refsOf({ number }: PullSummary): { last: string; before: string } {
  return { last: `refs/drover/read/${number}/last`, before: `refs/drover/read/${number}/before` };
}

async function commitAt({ clone }: HostedRepo, name: string): Promise<string | undefined> {
  const found = await clone.git.attempt(["rev-parse", "--quiet", "--verify", `${name}^{commit}`]);
  return found.stdout.trim() || undefined;
}

/** What the user knew before the head `sha`: what they read on the page, or else what `merge` takes them to have seen. */
export async function knownBefore(
  hosted: HostedRepo,
  pull: PullSummary,
  sha: string,
): Promise<{ sha: string; how: string } | undefined> {
  const refs = refsOf(pull);
  const last = await commitAt(hosted, refs.last);
  if (last) {
    const read = last === sha ? await commitAt(hosted, refs.before) : last;
    return read ? { sha: read, how: "you had seen" } : undefined;
  }
  const { address, branch, clone, number } = pull;
  if (!branch) return undefined;
  return seenCommit(
    { hosted: await HostedRepo.reopen(hosted.store, address, clone), number },
    { branch, repo: address },
  );
}

/** The page has this head's diff on screen. What it is compared with stays, until there is a newer head. */
export async function noteRead({ store }: OpContext, key: string, sha: string): Promise<void> {
  const { address, pull } = subjectOf(store, key);
  if (!pull) return;
  const hosted = await HostedRepo.reopen(store, address, undefined);
  const refs = refsOf(pull);
  const known = await knownBefore(hosted, pull, sha);
  const before = known && known.sha !== sha ? await commitAt(hosted, known.sha) : undefined;
  const stdin = `update ${refs.last} ${sha}\n${before ? `update ${refs.before} ${before}\n` : ""}`;
  await hosted.clone.git.run(["update-ref", "--stdin"], { stdin });
}
