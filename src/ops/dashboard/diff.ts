import { storedReports } from "../../dispatch/review/stored.ts";
import { type FileDiff, mergeBase, readDiff } from "../../git/diff.ts";
import { HostedRepo } from "../../repo/hosted.ts";
import type { OpContext } from "../context.ts";
import { subjectOf } from "./subject.ts";
import type { Diff } from "./types.ts";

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

/** All that a commit would bring to the base, with the findings of its latest review. */
export async function diffOf({ store }: OpContext, key: string, sha: string): Promise<Diff> {
  const { address, task, pull } = subjectOf(store, key);
  const hosted = await HostedRepo.reopen(store, address, undefined);
  const { clone } = hosted;
  if (pull?.sha === sha)
    await hosted.mirror.fetch({
      [`refs/drover/pull/${pull.number}`]: sha,
      [`refs/drover/base/${pull.number}`]: pull.baseSha,
    });
  const from = await mergeBase(clone, pull?.baseSha ?? `refs/remotes/origin/${task?.base}`, sha);
  let room = MOST_DIFF;
  const files = (await readDiff(clone, from, sha)).map((file) => {
    const { path, patch, binary } = file;
    const whole = binary ? "" : patch.slice(patch.indexOf("\n@@ ") + 1 || patch.length);
    const sent = whole.slice(0, Math.max(0, Math.min(MOST_PATCH, room)));
    room -= sent.length;
    return { path, status: describeFile(file), patch: sent, cut: sent.length < whole.length };
  });
  return {
    sha,
    since: from,
    base: pull ? pull.base : task?.base,
    files,
    findings: storedReports(hosted, sha).find(({ partial }) => !partial)?.findings ?? [],
  };
}
