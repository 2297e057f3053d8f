import { basename, dirname, join } from "node:path";
import { instructions } from "../agent/prompt.ts";
import type { ReviewPolicy } from "../config/api.ts";
import type { Clone, Commit } from "../git/clone.ts";
import { mergeBase } from "../git/diff.ts";
import { ancestorsOf, Mode, Tree } from "../git/tree.ts";
import type { Memos } from "../store/memos.ts";
import { matcher } from "../system/files.ts";
import { digest } from "../system/hash.ts";
import { isReleaseBump } from "./bump.ts";
import { type ReviewedChange, readChange } from "./change.ts";
import { JUDGES, type Verdict } from "./findings.ts";
import { Sources } from "./sources.ts";
import { needsUser, withAcceptance } from "./unread.ts";

/** What is to be reviewed: `head`, as a change to `base`. */
export interface ReviewJob {
  repo: string;
  /** Rounds and open findings are kept under this name. */
  subject: string;
  head: Commit;
  base: Commit;
  /** Where the guidelines come from: the base, or in a stack the root's tip. */
  root: Commit;
  /** Where the diff starts, if not at the merge base. */
  since?: string;
  description: string;
  /** The root's. */
  policy: ReviewPolicy | undefined;
  /** The fingerprint of the agent that will judge. */
  agent: string;
}

/** All that is known of a review before any model is asked. */
export interface Brief {
  job: ReviewJob;
  /** What judges have answered before. */
  memos: Memos;
  mergeBase: string;
  change: ReviewedChange;
  sources: Sources;
  guidelines: string;
  /** Changes with the rubrics, the guidelines or the model, and so ends the reuse of earlier answers. */
  policyKey: string;
  /** Why no judge is needed, if none is. */
  exemption?: "no changes" | "release bump";
}

function isBump(clone: Clone, { files }: ReviewedChange): Promise<boolean> {
  const described = files.map(({ path, status, mode, oldMode }) => ({
    path,
    status,
    modeChanged: status === "modified" && mode !== oldMode,
    regular: (status === "deleted" ? oldMode : mode) === "100644",
  }));
  return isReleaseBump(described, (side, path) => {
    const file = files.find((candidate) => candidate.path === path);
    return clone.git.run(["cat-file", "blob", `${side === "before" ? file?.oldOid : file?.oid}`]);
  });
}

/** The verdict, and why, where it is known without asking a judge. */
export function foregone({ exemption, change }: Brief): { verdict: Verdict; reason: string } | undefined {
  if (exemption) return { verdict: "approve", reason: exemption };
  return change.unread.some(needsUser) ? { verdict: "incomplete", reason: "some text cannot be read" } : undefined;
}

export async function prepareBrief(job: ReviewJob, clone: Clone, memos: Memos): Promise<Brief> {
  const { head, base, root, policy } = job;
  const from = job.since ?? (await mergeBase(clone, base.sha, head.sha));
  const change = await readChange(clone, from, head.sha);
  const paths = change.files.flatMap(({ path, oldPath }) => (path === oldPath ? [path] : [path, oldPath]));
  const guidelines = await readGuidelines(new Tree(clone.git, root.tree), paths, policy);
  const rubrics = [...JUDGES, "judging", "verify"].map(instructions);
  const brief = {
    job,
    memos,
    mergeBase: from,
    change: { ...change, unread: change.unread.map((file) => withAcceptance(memos, job.repo, file)) },
    sources: new Sources(new Tree(clone.git, head.tree), change.files),
    guidelines,
    policyKey: digest(rubrics, guidelines, job.agent),
  };
  if (change.files.length === 0) return { ...brief, exemption: "no changes" };
  return (await isBump(clone, change)) ? { ...brief, exemption: "release bump" } : brief;
}

const NAMES = ["AGENTS.md", "CLAUDE.md"];
const MOST_CHARACTERS = 40_000;
const MOST_LOOKUPS = 200;

/** What the base branch asks of changes to these paths: its guideline files above them, and its config's instructions. */
async function readGuidelines(base: Tree, paths: string[], policy: ReviewPolicy | undefined): Promise<string> {
  const folders = new Set([".", ...paths.flatMap(ancestorsOf)]);
  const candidates = [...folders].flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const entries = (await base.files(folders.size > MOST_LOOKUPS ? [] : candidates)).filter(
    ({ path, mode }) => NAMES.includes(basename(path)) && folders.has(dirname(path)) && mode !== Mode.submodule,
  );
  const sections: string[] = [];
  for (const entry of entries) {
    const target = entry.mode === Mode.symlink ? join(dirname(entry.path), await base.text(entry)) : undefined;
    if (target?.startsWith("..") || entries.some(({ path }) => path === target)) continue;
    const file = target ? await base.entry(target) : entry;
    if (file?.mode.startsWith("100"))
      sections.push(`### ${entry.path}\n\n${(await base.text(file)).slice(0, MOST_CHARACTERS)}`);
  }
  for (const { paths: globs, text } of policy?.instructions ?? []) {
    if (paths.some(matcher(globs))) sections.push(`### For ${globs.join(", ")}\n\n${text}`);
  }
  return sections.join("\n\n");
}
