// Which of a judge's findings are those of its last round, and what they keep from it.
import { alikeTitles, blocks, type Finding, findingId, SEVERITIES, sameDefect } from "./findings.ts";

export interface LastRound {
  /** As they were reported. */
  earlier: Finding[];
  /** Each of those where its code is now; nothing if that has changed. */
  followed: (Finding | undefined)[];
  /** The ids that the judge calls fixed. */
  resolved: Set<string>;
  /** The editor is to score everything again. */
  afresh: boolean;
}

/** An id names one place. A judge that gives it to a finding elsewhere too has found a second defect. */
function withOwnIds(findings: Finding[]): Finding[] {
  const firsts = new Map(findings.toReversed().map((finding) => [finding.id, finding]));
  return findings.map((finding) => {
    const first = firsts.get(finding.id) ?? finding;
    const isApart = first.path !== finding.path || first.line !== finding.line;
    return isApart ? { ...finding, id: findingId(finding.path, finding.anchor, finding.title) } : finding;
  });
}

/** Gives an open finding's id to one that rewords it on its line, and returns those. A lesser remark does not replace a blocker. */
function keepIds(findings: Finding[], open: Finding[]): Set<Finding> {
  const heirs = new Set<Finding>();
  const unnamed = findings.filter(({ id }) => !open.some((old) => old.id === id));
  for (const old of open.filter(({ id }) => !findings.some((finding) => finding.id === id))) {
    const heir = unnamed.find(
      (one) => !heirs.has(one) && one.line === old.line && sameDefect(old, one) && (blocks(one) || !blocks(old)),
    );
    if (heir) heirs.add(Object.assign(heir, { id: old.id }));
  }
  return heirs;
}

/** What the editor made of a finding holds while its line stays and its judge rates it no worse. */
function withEdits(finding: Finding, old: Finding | undefined): Finding {
  const isWorse = old && SEVERITIES.indexOf(finding.severity) < SEVERITIES.indexOf(old.severity);
  if (!old || isWorse || finding.anchor.text !== old.anchor.text)
    return { ...finding, verified: false, cause: undefined, score: undefined };
  // The fix for one that blocks may lie on another line, so the editor checks it again.
  return { ...finding, cause: old.cause, score: old.score, verified: old.score !== undefined && !old.hasBlocked };
}

/** This round's findings, with the open ones that the judge passed over. */
export function carriedOver(reported: Finding[], { earlier, followed, resolved, afresh }: LastRound): Finding[] {
  const findings = withOwnIds(reported);
  const open = earlier.map((finding, at) => followed[at] ?? finding);
  const heirs = keepIds(findings, open);
  const isReported = ({ id }: Finding): boolean => findings.some((finding) => finding.id === id);
  const standing = followed.flatMap((old) => (old && !resolved.has(old.id) && !isReported(old) ? [old] : []));
  // A blocker whose line was touched may come back with no id.
  const lost = earlier.filter((old, at) => old.hasBlocked && !followed[at] && !isReported(old));
  const before = new Map(earlier.map((old) => [old.id, old]));
  return [...findings, ...standing].map((finding) => {
    const old = before.get(finding.id);
    const hasBlocked = old?.hasBlocked || lost.some((one) => one.path === finding.path && alikeTitles(one, finding));
    // An alike title is too weak a sign to take a low score by.
    return {
      ...withEdits(finding, afresh || heirs.has(finding) ? undefined : old),
      hasBlocked: hasBlocked || undefined,
    };
  });
}
