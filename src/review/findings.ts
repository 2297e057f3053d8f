import { digest } from "../system/hash.ts";

export const JUDGES = ["review", "security", "maintenance"] as const;
export type JudgeName = (typeof JUDGES)[number];

/** Worst first. */
export const SEVERITIES = ["critical", "major", "minor", "nit"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** `incomplete`: the change has text that no judge can be shown, which only the user can settle. */
export const VERDICTS = ["approve", "changes_requested", "blocked", "incomplete", "error"] as const;
export type Verdict = (typeof VERDICTS)[number];

export const VERDICT_NAMES: Record<Verdict, string> = {
  approve: "Approve",
  changes_requested: "Changes Requested",
  blocked: "Blocked",
  incomplete: "Incomplete",
  error: "Error",
};

/** The code that a finding is about, by which it is followed from one commit to the next. */
export interface Anchor {
  /** The line's text or, where there is none, the whole file's object id. */
  text: string;
  /** How many lines with that text come before it. */
  repeats: number;
}

export interface Finding {
  id: string;
  path: string;
  line: number;
  endLine?: number;
  severity: Severity;
  title: string;
  scenario: string;
  fix: string;
  anchor: Anchor;
  judges: JudgeName[];
  /** What to put in place of its lines. `replaces` is their digest, for it fits no other text. */
  suggestion?: { replacement: string; replaces: string };
  /** The editor has looked at it, and let it stand. */
  verified?: boolean;
  /** The editor's reason for dropping it. */
  rejected?: string;
  /** The same for all that the editor found to have one cause: the id of the clearest. */
  cause?: string;
  /** The editor's, from 0 to 100. */
  score?: number;
  /** It has kept a review from passing. */
  hasBlocked?: boolean;
}

/** One defect, as the user is shown it. */
export interface MergedFinding extends Finding {
  /** It scored too low to block, or to be put before the author. */
  folded?: boolean;
  /** Why a low score did not fold it. */
  blocksDespiteScore?: "critical" | "security" | "earlier";
  /** The other reports of it. */
  duplicates?: Finding[];
}

export function blocks({ severity, folded }: Pick<MergedFinding, "severity" | "folded">): boolean {
  return severity === "critical" || (severity === "major" && !folded);
}

export function verdictOf(findings: MergedFinding[]): Verdict {
  if (findings.some(({ severity }) => severity === "critical")) return "blocked";
  return findings.some(blocks) ? "changes_requested" : "approve";
}

function wordsOf(title: string): Set<string> {
  return new Set(title.toLowerCase().match(/[\p{L}\p{N}]+/gu));
}

export function findingId(path: string, anchor: Anchor, title: string): string {
  return digest(path, anchor, [...wordsOf(title)]).slice(0, 8);
}

/** Judges word one defect differently, so titles count as the same when they share most of their words. */
export function alikeTitles(one: Finding, other: Finding): boolean {
  const [ours, theirs] = [wordsOf(one.title), wordsOf(other.title)];
  return ours.intersection(theirs).size > ours.union(theirs).size / 2;
}

export function sameDefect(one: Finding, other: Finding): boolean {
  return (
    one.id === other.id || (one.path === other.path && Math.abs(one.line - other.line) <= 1 && alikeTitles(one, other))
  );
}

export interface Dismissal {
  finding: Finding;
  reason: string;
}

/** Tells why the user dismissed a finding, if they did. A dismissal holds for as long as that line of code stays. */
export function dismissalReasons(dismissals: Dismissal[]): (finding: Finding) => string | undefined {
  return (finding) =>
    dismissals.find(
      ({ finding: old }) =>
        old.path === finding.path &&
        // Waving a nit away says nothing about a blocker.
        (blocks(old) || !blocks(finding)) &&
        Bun.deepEquals(old.anchor, finding.anchor) &&
        (old.id === finding.id || alikeTitles(old, finding)),
    )?.reason;
}

const LONGEST_TOKEN = 250;

/** Shortens a model's text without leaving the start of a word: no scanner knows a secret by its first half. */
export function clipped(text: string, most: number): string {
  if (text.length <= most) return text;
  const sure = Math.max(0, most - LONGEST_TOKEN);
  return `${text.slice(0, sure)}${text.slice(sure, most).replace(/\S+$/, "")}…`;
}
