import { dismissalsIn, storedReports } from "../../dispatch/review/stored.ts";
import type { Clone } from "../../git/clone.ts";
import { type FileDiff, mergeBase, readDiff } from "../../git/diff.ts";
import { isAncestor, listCommits, mergeTrees } from "../../git/history.ts";
import { covers } from "../../pull/events.ts";
import { pullHistory } from "../../pull/stored.ts";
import { HostedRepo } from "../../repo/hosted.ts";
import { dismissalReasons } from "../../review/findings.ts";
import { candidatesOf } from "../../status/candidates.ts";
import { shortSha } from "../../system/text.ts";
import { historyOf } from "../../task/task.ts";
import type { OpContext } from "../context.ts";
import { knownBefore } from "./read.ts";
import { type CardSubject, subjectOf } from "./subject.ts";
import type { Diff, DiffFile } from "./types.ts";

const MOST_PATCH = 300_000;
const MOST_DIFF = 4_000_000;
const MODES: Record<string, string> = {
  100644: "now a plain file",
  100755: "now executable",
  120000: "a symbolic link",
  160000: "a submodule",
};

/** What a patch's header says and its lines do not. */
function describeFile({ status, oldPath, oldMode, mode, binary }: FileDiff): string {
  const isNewMode = status === "added" ? mode !== "100644" : status !== "deleted" && mode !== oldMode;
  return [status === "renamed" ? `renamed from ${oldPath}` : status, isNewMode && MODES[mode], binary && "binary"]
    .filter(Boolean)
    .join(", ");
}

async function filesBetween(clone: Clone, from: string, to: string): Promise<DiffFile[]> {
  let room = MOST_DIFF;
  return (await readDiff(clone, from, to)).map((file) => {
    const { path, patch, binary } = file;
    const whole = binary ? "" : patch.slice(patch.indexOf("\n@@ ") + 1 || patch.length);
    const sent = whole.slice(0, Math.max(0, Math.min(MOST_PATCH, room)));
    room -= sent.length;
    return { path, status: describeFile(file), patch: sent, cut: sent.length < whole.length };
  });
}

/** Where a commit left the base. If the base has taken it in since, that is asked of the base from before. */
async function forkPoint(clone: Clone, base: string, sha: string): Promise<string> {
  const from = await mergeBase(clone, base, sha);
  if (from !== sha) return from;
  const landing = (await listCommits(clone, ["--ancestry-path", "--first-parent", `${sha}..${base}`])).at(-1);
  return landing ? mergeBase(clone, `${landing.sha}^`, sha) : from;
}

/** What `sha` changes of an earlier commit. What only came with a newer base, `from`, is left out if git can tell. */
async function filesSince(clone: Clone, earlier: string, from: string, sha: string): Promise<DiffFile[]> {
  const moved = (await isAncestor(clone, from, earlier)) ? undefined : await mergeTrees(clone, earlier, from);
  return filesBetween(clone, moved?.conflicts.length === 0 ? moved.tree : earlier, sha);
}

/** For a candidate, its own part. For a head, what is new to the user. */
async function whatIsNew(hosted: HostedRepo, subject: CardSubject, from: string, sha: string): Promise<Diff["news"]> {
  const { clone, store } = hosted;
  const { repo, task, pull } = subject;
  const history = pull ? pullHistory(store, repo, pull.number) : [];
  const candidate = candidatesOf(task ? historyOf(store, task) : [], history, pull).find((one) => one.sha === sha);
  if (candidate?.from === from) return undefined;
  if (candidate) {
    const title = `What ${shortSha(sha)} changes, on top of ${shortSha(candidate.from)}`;
    return { title, files: await filesSince(clone, candidate.from, from, sha) };
  }
  const known = pull && (await knownBefore(hosted, pull, sha));
  if (!known || covers(history, known.sha, sha)) return undefined;
  // The commit that they know may never have been pushed.
  const files = await filesSince(clone, known.sha, from, sha).catch(() => null);
  return {
    title: `What has changed: ${known.how} ${shortSha(known.sha)}, and the head is ${shortSha(sha)}`,
    after: known.sha,
    files,
  };
}

/** All that a commit would bring to the base, what of it is new, and the findings of its latest review. */
export async function diffOf({ store }: OpContext, key: string, sha: string): Promise<Diff> {
  const subject = subjectOf(store, key);
  const { address, task, pull } = subject;
  const hosted = await HostedRepo.reopen(store, address, undefined);
  const { clone } = hosted;
  if (pull?.sha === sha)
    await hosted.mirror.fetch({
      [`refs/drover/pull/${pull.number}`]: sha,
      [`refs/drover/base/${pull.number}`]: pull.baseSha,
    });
  const base = pull?.baseSha ?? `refs/remotes/origin/${task?.base}`;
  const from = await (pull?.state === "merged" ? forkPoint : mergeBase)(clone, base, sha);
  const [files, news] = await Promise.all([filesBetween(clone, from, sha), whatIsNew(hosted, subject, from, sha)]);
  const isDismissed = dismissalReasons(dismissalsIn(hosted));
  return {
    sha,
    since: from,
    base: pull ? pull.base : task?.base,
    files,
    news,
    findings:
      storedReports(hosted, sha)
        .find(({ partial }) => !partial)
        ?.findings.filter((one) => !one.folded && !isDismissed(one)) ?? [],
  };
}
