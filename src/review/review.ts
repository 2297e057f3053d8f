import { type Brief, foregone } from "./brief.ts";
import type { Dismissal } from "./findings.ts";
import { dismissalReasons, type Finding, groupDuplicates, type JudgeName, merged, verdictOf } from "./findings.ts";
import type { Judges } from "./judge.ts";
import { judge, NoAnswerError } from "./judge.ts";
import { type Judgement, Judgements } from "./judgements.ts";
import type { JudgeReport, ReviewReport } from "./report-schema.ts";
import { chooseSkips } from "./skip.ts";
import { unverified, verify } from "./verify.ts";

export type ReviewEvent =
  | { type: "asking"; role: JudgeName | "verify"; part: number; parts: number }
  | { type: "answered"; role: JudgeName | "verify"; status: JudgeReport["status"]; findings: number };

export interface JudgingOptions {
  judges: readonly JudgeName[];
  /** Ask again, about everything, and skip no judge. */
  force: boolean;
  dynamicSkip: boolean;
  /** Asked for once the judges have answered, since the user may dismiss a finding meanwhile. */
  dismissals(): Dismissal[];
  emit(event: ReviewEvent): void;
}

type Decision = Pick<ReviewReport, "verdict" | "judges" | "findings" | "dropped" | "verifyProblem">;

interface Opinion extends Omit<JudgeReport, "verdict"> {
  /** For a judge that was skipped or gave no answer, its last round's. */
  judgement?: Judgement;
}

async function relocated({ sources }: Brief, judgement: Judgement | undefined): Promise<Judgement | undefined> {
  if (!judgement) return undefined;
  const findings = await Promise.all(judgement.findings.map(async (old) => (await sources.follow(old)) ?? old));
  return { ...judgement, findings };
}

async function gatherOpinions(
  brief: Brief,
  judging: Judges,
  stored: Judgements,
  options: JudgingOptions,
): Promise<Opinion[]> {
  const { force, emit } = options;
  const cached = new Map(options.judges.map((name) => [name, force ? undefined : stored.ofThisDiff(name)]));
  const due = new Map(
    options.judges.filter((name) => !cached.get(name)).map((name) => [name, stored.ofLastRound(name)]),
  );
  const skips = options.dynamicSkip && !force ? await chooseSkips(due, brief, judging) : new Map<JudgeName, string>();

  async function opinionOf(name: JudgeName): Promise<Opinion> {
    const [known, last, reason] = [cached.get(name), due.get(name), skips.get(name)];
    if (known) return { name, status: "cached", summary: known.summary, judgement: await relocated(brief, known) };
    if (reason !== undefined)
      return { name, status: "skipped", summary: reason, judgement: await relocated(brief, last) };
    judging.atWork++;
    try {
      const onPart = (part: number, parts: number): void => emit({ type: "asking", role: name, part, parts });
      const judgement = await judge(name, brief, judging, { last, readAll: force, stored, onPart });
      stored.save(name, judgement);
      return { name, status: "judged", summary: judgement.summary, judgement };
    } catch (error) {
      if (!(error instanceof NoAnswerError)) throw error;
      return { name, status: "error", summary: error.message, judgement: await relocated(brief, last) };
    } finally {
      judging.atWork--;
    }
  }

  const opinions = options.judges.map(async (name) => {
    const opinion = await opinionOf(name);
    emit({ type: "answered", role: name, status: opinion.status, findings: opinion.judgement?.findings.length ?? 0 });
    return opinion;
  });
  await Promise.allSettled(opinions);
  return Promise.all(opinions);
}

/** Asks the judges side by side, has what would block verified, and computes the verdict from what stands. */
export async function reachVerdict(brief: Brief, judging: Judges, options: JudgingOptions): Promise<Decision> {
  const { sources } = brief;
  const known = foregone(brief);
  if (known) {
    const judges = options.judges.map((name) => ({
      name,
      status: "skipped" as const,
      verdict: null,
      summary: known.reason,
    }));
    return { verdict: known.verdict, judges, findings: [], dropped: [] };
  }
  const stored = new Judgements(brief);
  const opinions = await gatherOpinions(brief, judging, stored, options);
  const failed = opinions.some(({ status }) => status === "error");
  const groups = groupDuplicates(
    opinions.flatMap(({ judgement }) => judgement?.findings ?? []).filter(({ rejected }) => !rejected),
  );
  const dismissalOf = dismissalReasons(options.dismissals());
  // The user dismissed the merged finding, and with it each judge's own wording of it.
  const dismissed = new Map(
    groups.flatMap((group) => group.map((finding) => [finding, dismissalOf(group[0])] as const)),
  );
  const stands = (finding: Finding): boolean => !finding.rejected && dismissed.get(finding) === undefined;

  const doubtful = failed ? [] : unverified(groups.flat().filter(stands));
  let verifyProblem: string | undefined;
  if (doubtful.length > 0) {
    options.emit({ type: "asking", role: "verify", part: 1, parts: 1 });
    verifyProblem = await verify(doubtful, brief, judging);
    const findings = doubtful.filter((group) => group.some(stands)).length;
    options.emit({ type: "answered", role: "verify", status: verifyProblem ? "error" : "judged", findings });
  }
  for (const { name, status, judgement } of opinions) {
    if (judgement && (status === "judged" || status === "cached")) stored.save(name, judgement);
  }

  const all = opinions.flatMap(({ judgement }) => judgement?.findings ?? []);
  const open = groupDuplicates(all.filter(stands)).map(merged);
  const judges = opinions.map(({ name, status, summary, judgement }): JudgeReport => {
    const own = status === "skipped" ? null : verdictOf(judgement?.findings.filter(stands) ?? []);
    return { name, status, summary, verdict: status === "error" ? "error" : own };
  });
  const dropped = groupDuplicates(all.filter((finding) => !stands(finding))).map((group) => ({
    ...merged(group),
    droppedBy: group[0].rejected ? ("verifier" as const) : ("user" as const),
    reason: group[0].rejected ?? dismissed.get(group[0]) ?? "",
  }));
  const findings = await Promise.all(
    open.map(async (finding) => ({ ...finding, code: await sources.excerpt(finding) })),
  );
  return { verdict: failed ? "error" : verdictOf(open), judges, findings, dropped, verifyProblem };
}
