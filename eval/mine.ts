// Finds, in a repository's history, changes that a later fix names or blames, and changes that no fix touched.
import { basename } from "node:path";
import type { Clone } from "../src/git/clone.ts";
import { openClone } from "../src/git/clone.ts";
import type { Git } from "../src/git/git.ts";
import { shortSha } from "../src/system/text.ts";
import { DAY_MS } from "../src/system/time.ts";
import type { Case, Defect } from "./case.ts";
import { type Change, type Origin, originsOf, readHistory } from "./history.ts";

const FIXES = /\b(fix(e[sd])?|bug(fix)?|regress\w*|revert|crash\w*|panic\w*|broken?|race|leak)\b/i;
/** A fix of these is no sign of a defect in the product. */
const COSMETIC =
  /\b(typos?|spelling|docs?|documentation|comments?|lint\w*|format\w*|style|ci|tests?|deps|warnings?|typing|types?|mypy|changelog)\b/i;
const NAMES =
  /(?:(?:introduced|regress\w*|broken?|caused|added) (?:\w+ )?(?:in|by|from|since|with)|reverts?(?: commit)?|^Fixes:)\s+(?:commit |PR |pull request )?(?:\S+\/(?:commit\/|(?=pull\/)))?([\da-f]{7,}|(?:#|pull\/)\d+)\b/gim;

/** Blame is trusted only for a small fix, soon after the change. */
const MOST_FIX_LINES = 30;
const FOUND_WITHIN_MS = 180 * DAY_MS;
/** What one review is given: enough to be wrong in, and not so much that it costs a lot. */
const [LEAST_LINES, MOST_SOURCE_LINES, MOST_LINES] = [15, 500, 1200];

/** A merge has its pull request's title below its own. */
function headingOf({ message }: Change): string {
  const [first = "", ...rest] = message.split("\n").filter(Boolean);
  return /^Merge /.test(first) ? `${first} ${rest[0] ?? ""}` : first;
}

function isFix(change: Change): boolean {
  return change.sources.length > 0 && FIXES.test(headingOf(change));
}

/** Many a fix has a title such as "Fall back to the current time", so any small change soon afterwards may be one. */
function mayMend(later: Change, change: Change): boolean {
  const isFollowUp = later.workingLines <= MOST_FIX_LINES && later.at - change.at < FOUND_WITHIN_MS;
  return isFollowUp || FIXES.test(headingOf(later));
}

function isReviewable({ sourceLines, allLines, message }: Change): boolean {
  const fits = sourceLines >= LEAST_LINES && sourceLines <= MOST_SOURCE_LINES && allLines <= MOST_LINES;
  // Chores would make the changes with no known defect easier than the others.
  return fits && !/^(Revert|Merge (remote-tracking )?branch|Merge tag|(docs?|tests?|ci|chore|style)\b)/i.test(message);
}

/** By id, which is as good as at random and the same every time. */
function shuffled(changes: Change[]): Change[] {
  return changes.toSorted((a, b) => a.sha.localeCompare(b.sha));
}

class Mine {
  private readonly touched = new Map<string, Promise<Origin[]>>();

  constructor(
    private readonly git: Git,
    private readonly history: Change[],
  ) {}

  /** The earlier changes that a fix's message holds responsible. */
  private namedBy(fix: Change): Change[] {
    const earlier = this.history.slice(this.history.indexOf(fix) + 1);
    return [...fix.message.matchAll(NAMES)].flatMap(([, name = ""]) => {
      const number = /^(?:#|pull\/)(\d+)/.exec(name)?.[1];
      const isIt = (change: Change): boolean =>
        number
          ? new RegExp(String.raw`(\(|pull request )#${number}\b`).test(headingOf(change))
          : change.sha.startsWith(name);
      return earlier.find(isIt) ?? [];
    });
  }

  private origins(fix: Change, path: string, margin: number): Promise<Origin[]> {
    const key = `${fix.sha} ${margin} ${path}`;
    const origins =
      this.touched.get(key) ?? originsOf(this.git, fix, path, margin, this.history.at(-1)?.parent ?? fix.parent);
    this.touched.set(key, origins);
    return origins;
  }

  /** The change that a fix names, or else the one that wrote every line which it replaced. */
  async culpritOf(fix: Change): Promise<{ change: Change; place?: Origin } | undefined> {
    const [named] = this.namedBy(fix);
    const isTelling = fix.sourceLines <= MOST_FIX_LINES && !COSMETIC.test(headingOf(fix));
    if (!named && !isTelling) return undefined;
    const origins = (await Promise.all(fix.sources.map((path) => this.origins(fix, path, 0)))).flat();
    if (named) return { change: named, place: origins.find(({ sha }) => sha === named.sha) };
    const [place] = origins;
    const change = this.history.find(({ sha }) => sha === place?.sha);
    const isSure = change && origins.every(({ sha }) => sha === change.sha) && fix.at - change.at < FOUND_WITHIN_MS;
    return isSure ? { change, place } : undefined;
  }

  /** It has had time to be found wrong, and no fix of any kind names it, or edits its lines or those beside them. */
  async isUntouched(change: Change): Promise<boolean> {
    if ((this.history[0]?.at ?? 0) - change.at < FOUND_WITHIN_MS) return false;
    const fixes = this.history.slice(0, this.history.indexOf(change)).filter((later) => mayMend(later, change));
    if (fixes.some((fix) => this.namedBy(fix).includes(change))) return false;
    for (const fix of fixes.reverse()) {
      for (const path of fix.working.filter((one) => change.working.includes(one)))
        if ((await this.origins(fix, path, 1)).some(({ sha }) => sha === change.sha)) return false;
    }
    return true;
  }
}

async function defectIn(git: Git, fix: Change, place: Origin | undefined): Promise<Defect> {
  const patch = await git.run(["--literal-pathspecs", "diff-tree", "-p", fix.parent, fix.sha, "--", ...fix.sources]);
  return {
    path: place?.path ?? "",
    line: place?.line ?? 0,
    about: fix.message,
    fix: { sha: fix.sha, patch: patch.slice(0, 30_000) },
  };
}

/** The two trees and the message, with nothing that came later. */
function caseOf({ commonDir, worktree }: Clone, { sha, parent, message }: Change, defects: Defect[]): Case {
  return {
    name: `${basename(worktree ?? commonDir, ".git")}-${shortSha(sha)}`,
    title: message,
    defects,
    source: { repository: commonDir, before: parent, after: sha },
  };
}

/** Up to `count` changes of each kind, among the last `depth`. */
export async function mine(folder: string, count: number, depth: number): Promise<Case[]> {
  const clone = await openClone(folder);
  const history = await readHistory(clone.git, depth);
  const mined = new Mine(clone.git, history);
  const faulty = new Map<Change, Defect>();
  for (const fix of shuffled(history.filter(isFix))) {
    if (faulty.size >= count) break;
    const culprit = await mined.culpritOf(fix);
    if (culprit && isReviewable(culprit.change) && !faulty.has(culprit.change))
      faulty.set(culprit.change, await defectIn(clone.git, fix, culprit.place));
  }
  const clean: Change[] = [];
  for (const change of shuffled(history.filter(isReviewable))) {
    if (clean.length >= count) break;
    if (!faulty.has(change) && (await mined.isUntouched(change))) clean.push(change);
  }
  if (faulty.size + clean.length === 0)
    throw new Error(`The last ${history.length} changes of ${folder} hold none that fits.`);
  return [
    ...[...faulty].map(([change, defect]) => caseOf(clone, change, [defect])),
    ...clean.map((change) => caseOf(clone, change, [])),
  ];
}
