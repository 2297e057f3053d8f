import { CONFIG_DEFAULTS } from "../config/defaults.ts";
import { type Brief, foregone } from "./brief.ts";
import type { Dismissal } from "./findings.ts";
import { blocks, dismissalReasons, type Finding, type JudgeName, verdictOf } from "./findings.ts";
import { bestFirst, groupDuplicates, merged } from "./groups.ts";
import type { Judges } from "./judge.ts";
import { judge, NoAnswerError } from "./judge.ts";
import { type Judgement, Judgements } from "./judgements.ts";
import type { JudgeReport, ReviewReport } from "./report-schema.ts";
import { chooseSkips } from "./skip.ts";
import { needsEditor, verify } from "./verify.ts";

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

/** The user's reasons. A dismissal covers other wordings at its place, but not all that the editor later puts with it. */
function dismissedAmong(findings: Finding[], dismissals: Dismissal[]): Map<Finding, string> {
  const reasonFor = dismissalReasons(dismissals);
  const dismissed = new Map<Finding, string>();
  for (const group of groupDuplicates(findings.filter(({ rejected }) => !rejected))) {
    for (const finding of group) {
      const reason = reasonFor(finding) ?? (finding.cause ? undefined : reasonFor(group[0]));
      if (reason !== undefined) dismissed.set(finding, reason);
    }
  }
  return dismissed;
}

/** Asks the judges side by side, has their findings edited, and computes the verdict from what stands. */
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
  const all = opinions.flatMap(({ judgement }) => judgement?.findings ?? []);
  const dismissed = dismissedAmong(all, options.dismissals());
  const stands = (finding: Finding): boolean => !finding.rejected && !dismissed.has(finding);
  const cutoff = brief.job.policy?.cutoff ?? CONFIG_DEFAULTS.review.cutoff;

  const isEdited = !failed && needsEditor(all.filter(stands));
  if (isEdited) options.emit({ type: "asking", role: "verify", part: 1, parts: 1 });
  const verifyProblem = isEdited ? await verify(all.filter(stands), brief, judging) : undefined;
  const groups = groupDuplicates(all.filter(stands));
  if (isEdited)
    options.emit({
      type: "answered",
      role: "verify",
      status: verifyProblem ? "error" : "judged",
      findings: groups.length,
    });

  const blockers = new Set(
    groups
      .filter((group) => blocks(merged(group, cutoff)))
      .flat()
      .filter(blocks),
  );
  // A review in which a judge failed has no verdict, and its findings have yet to be edited.
  if (!failed) for (const finding of blockers) finding.hasBlocked = true;
  for (const { name, status, judgement } of opinions) {
    if (judgement && (status === "judged" || status === "cached")) stored.save(name, judgement);
    else if (judgement && status === "skipped") stored.amendLastRound(name, judgement);
  }

  const judges = opinions.map(({ name, status, summary, judgement }): JudgeReport => {
    const own = status === "skipped" ? null : verdictOf(judgement?.findings.filter((one) => blockers.has(one)) ?? []);
    return { name, status, summary, verdict: status === "error" ? "error" : own };
  });
  const dropped = [true, false].flatMap((byEditor) =>
    groupDuplicates(all.filter((one) => !stands(one) && Boolean(one.rejected) === byEditor)).map((group) => ({
      ...merged(group, 0),
      droppedBy: byEditor ? ("verifier" as const) : ("user" as const),
      reason: group[0].rejected ?? dismissed.get(group[0]) ?? "",
    })),
  );
  const open = groups.map((group) => merged(group, cutoff)).sort(bestFirst);
  const findings = await Promise.all(
    open.map(async (one) => ({
      ...one,
      suggestion: await sources.suggestedFor(one),
      code: await sources.excerpt(one),
    })),
  );
  return { verdict: failed ? "error" : verdictOf(open), judges, findings, dropped, verifyProblem };
}
