import { digest } from "../system/hash.ts";
import { type Brief, foregone } from "./brief.ts";
import { changeDigest } from "./change.ts";
import { blocks, type Finding, type JudgeName, SEVERITIES } from "./findings.ts";

/** One judge's standing view of one diff, with what it carried over from earlier rounds. */
export interface Judgement {
  summary: string;
  findings: Finding[];
  policyKey: string;
  /** The patches that it covers. */
  digests: Record<string, string>;
}

/** What a judge said about one part of a diff. */
export interface PartAnswer {
  summary: string;
  findings: Finding[];
  resolved: string[];
}

/** Where a review's judgements are kept: by diff, and as the latest round of its pull request or branch. */
export class Judgements {
  private readonly diffKey: string;

  constructor(private readonly brief: Brief) {
    this.diffKey = digest(brief.job.repo, brief.policyKey, changeDigest(brief.change));
  }

  /** None when a later round found a blocker that this diff also has: going back to it must not forget that. */
  ofThisDiff(judge: JudgeName): Judgement | undefined {
    const known = this.brief.memos.get<Judgement>(this.keyOf(judge));
    const last = known && this.ofLastRound(judge);
    if (!last) return known;
    const { files, digests } = this.brief.change;
    const isKnown = (finding: Finding): boolean =>
      known.findings.some(
        ({ id, rejected, severity, hasBlocked, score }) =>
          id === finding.id &&
          !rejected &&
          SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(finding.severity) &&
          (hasBlocked || score === undefined || !finding.hasBlocked),
      );
    const isNews = (finding: Finding): boolean => blocks(finding) && !finding.rejected && !isKnown(finding);
    const isHere = ({ path, anchor }: Finding): boolean =>
      files.some(
        (file) => file.path === path && (digests[path] === last.digests[path] || file.patch.includes(anchor.text)),
      );
    return last.findings.filter(isNews).some(isHere) ? undefined : known;
  }

  ofLastRound(judge: JudgeName): Judgement | undefined {
    const key = this.brief.memos.get<string>(this.roundKey(judge));
    return key === undefined ? undefined : this.brief.memos.get(key);
  }

  save(judge: JudgeName, judgement: Judgement): void {
    this.brief.memos.set(this.keyOf(judge), judgement);
    this.brief.memos.set(this.roundKey(judge), this.keyOf(judge));
  }

  /** For a judge that was skipped: its last round stays its last, with what the editor has made of it since. */
  amendLastRound(judge: JudgeName, judgement: Judgement): void {
    const key = this.brief.memos.get<string>(this.roundKey(judge));
    if (key !== undefined) this.brief.memos.set(key, judgement);
  }

  /** `question` identifies the part, and what the judge was told of earlier rounds. */
  ofPart(judge: JudgeName, question: string): PartAnswer | undefined {
    return this.brief.memos.get(this.partKey(judge, question));
  }

  savePart(judge: JudgeName, question: string, answer: PartAnswer): void {
    this.brief.memos.set(this.partKey(judge, question), answer);
  }

  private partKey(judge: JudgeName, question: string): string {
    return digest("part", this.keyOf(judge), this.brief.job.head.sha, question);
  }

  private keyOf(judge: JudgeName): string {
    return digest("judgement", judge, this.diffKey);
  }

  private roundKey(judge: JudgeName): string {
    const { repo, subject } = this.brief.job;
    return digest("last-round", judge, repo, subject);
  }
}

/** Those of the judges that have yet to see this diff, or all of them when forced. */
export function judgesToAsk(
  brief: Brief,
  { judges, force }: { judges: readonly JudgeName[]; force?: boolean },
): JudgeName[] {
  const stored = new Judgements(brief);
  return foregone(brief) ? [] : judges.filter((name) => force || !stored.ofThisDiff(name));
}

/** The paths whose patch is not what it was at that judgement, those that have left the diff included. */
export function changedSince(brief: Brief, last: Judgement): string[] {
  const { digests } = brief.change;
  return Object.keys({ ...digests, ...last.digests }).filter((path) => digests[path] !== last.digests[path]);
}
