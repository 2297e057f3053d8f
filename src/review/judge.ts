import * as v from "valibot";
import type { AgentReply, Question } from "../agent/agent.ts";
import { assemble, instructions, quotedForPrompt, section } from "../agent/prompt.ts";
import { DroverError } from "../system/errors.ts";
import { digest } from "../system/hash.ts";
import { someOf } from "../system/text.ts";
import type { Brief } from "./brief.ts";
import { clipped, type Finding, findingId, type JudgeName, SEVERITIES } from "./findings.ts";
import { changedSince, type Judgement, type Judgements, type PartAnswer } from "./judgements.ts";
import { type DiffPart, splitIntoParts } from "./parts.ts";
import { carriedOver } from "./rounds.ts";

const MOST_FINDINGS = 500;
const MOST_LISTED_PATHS = 300;
const MOST_DESCRIPTION = 8000;

const lineNumber = v.pipe(v.number(), v.integer(), v.minValue(0));
const reported = v.object({
  path: v.string(),
  line: lineNumber,
  endLine: v.nullish(lineNumber),
  severity: v.picklist(SEVERITIES),
  title: v.string(),
  scenario: v.string(),
  fix: v.string(),
  suggestion: v.nullish(v.string()),
  id: v.nullish(v.string()),
});
const answerSchema = v.object({
  summary: v.string(),
  findings: v.pipe(v.array(reported), v.maxLength(MOST_FINDINGS)),
  resolved: v.nullish(v.array(v.string())),
});

/** The agent, in a read-only checkout of the commit. */
export interface Judges {
  readonly worktree: string;
  /** How many judges have questions left. They share the money. */
  atWork: number;
  ask<Answer>(question: Question<Answer>): Promise<AgentReply<Answer>>;
}

export class NoAnswerError extends DroverError {}

/** A finding as a model is shown it. */
export function shown({ id, path, line, severity, title, scenario, fix }: Finding): object {
  return { id, path, line, severity, title, scenario, fix };
}

export function describedByAuthor({ job }: Brief): string {
  return section("What the author says", quotedForPrompt("description", job.description.slice(0, MOST_DESCRIPTION)));
}

interface Round {
  open: Finding[];
  /** Set in a later round, which reads only these. */
  changed?: string[];
}

interface NumberedPart extends DiffPart {
  number: number;
  of: number;
}

function promptFor(name: JudgeName, brief: Brief, round: Round, part: NumberedPart): string {
  const place = part.of > 1 ? `, part ${part.number} of ${part.of}` : "";
  const { change, guidelines } = brief;
  const listed = (paths: string[]): string => quotedForPrompt("paths", someOf(paths, MOST_LISTED_PATHS));
  return assemble(
    instructions(name),
    instructions("judging"),
    section("The repository's guidelines, from the base branch", guidelines),
    describedByAuthor(brief),
    section("All the files that the change touches", listed(change.files.map(({ path }) => path))),
    section("Changed, but not shown to you", change.unread.length > 0 && listed(change.unread.map(({ path }) => path))),
    section(
      "Changed since your last round; one that is missing from the diff was put back as it was",
      round.changed && listed(round.changed),
    ),
    section(
      "Open findings",
      round.open.length > 0 && quotedForPrompt("findings", JSON.stringify(round.open.map(shown), null, 1)),
    ),
    section(`The diff${place}`, quotedForPrompt("diff", part.diff)),
  );
}

async function toFinding(
  given: v.InferOutput<typeof reported>,
  name: JudgeName,
  { sources }: Brief,
  worktree: string,
): Promise<Finding> {
  const path = sources.pathOf(given.path.slice(0, 1000), worktree);
  const line = Math.max(1, given.line);
  const anchor = await sources.anchor(path, line);
  const [title, scenario, fix] = [clipped(given.title, 300), clipped(given.scenario, 4000), clipped(given.fix, 4000)];
  const endLine = given.endLine && given.endLine > line ? given.endLine : undefined;
  return {
    id: findingId(path, anchor, title),
    path,
    line,
    endLine,
    severity: given.severity,
    title,
    scenario,
    fix,
    anchor,
    judges: [name],
    suggestion: await sources.suggestion(
      { path, line, endLine },
      (given.endLine ?? line) < line ? "" : (given.suggestion ?? ""),
    ),
  };
}

async function askAbout(
  name: JudgeName,
  brief: Brief,
  judging: Judges,
  round: Round,
  part: NumberedPart,
): Promise<PartAnswer> {
  const { open } = round;
  const input = {
    sha: brief.job.head.sha,
    base: brief.mergeBase,
    files: part.paths,
    part: part.number,
    parts: part.of,
    open: open.map(shown),
  };
  const reply = await judging.ask({
    role: name,
    prompt: promptFor(name, brief, round, part),
    input,
    schema: answerSchema,
  });
  if (!reply.ok) throw new NoAnswerError(reply.message);
  const findings: Finding[] = [];
  for (const given of reply.answer.findings) {
    const finding = await toFinding(given, name, brief, judging.worktree);
    const known = open.find((old) => old.id === given.id) ?? open.find((old) => old.id === finding.id);
    findings.push({ ...finding, id: known?.id ?? finding.id });
  }
  return { summary: reply.answer.summary, findings, resolved: reply.answer.resolved ?? [] };
}

/**
 * Asks one judge about what it has not seen. An open finding ends only when the judge says it is fixed, or when its
 * code has changed and the judge, shown it, does not raise it again. Forgetting it changes nothing.
 */
export async function judge(
  name: JudgeName,
  brief: Brief,
  judging: Judges,
  options: { last?: Judgement; readAll: boolean; stored: Judgements; onPart(part: number, parts: number): void },
): Promise<Judgement> {
  const { last, readAll, stored } = options;
  const { change, sources, policyKey } = brief;
  const earlier = last?.findings.filter(({ rejected }) => rejected === undefined) ?? [];
  const followed = await Promise.all(earlier.map((finding) => sources.follow(finding)));
  const open = earlier.map((finding, at) => followed[at] ?? finding);
  const changed = last?.policyKey === policyKey && !readAll ? changedSince(brief, last) : undefined;
  const wanted = changed && new Set(changed);
  const parts = splitIntoParts(change.shown.filter(({ path }) => wanted?.has(path) ?? true));
  const round = { open, changed };
  const roundKey = digest(round);

  const answers: PartAnswer[] = [];
  for (const [at, part] of parts.entries()) {
    options.onPart(at + 1, parts.length);
    const question = `${roundKey} ${at}`;
    const known = readAll ? undefined : stored.ofPart(name, question);
    const answer =
      known ?? (await askAbout(name, brief, judging, round, { ...part, number: at + 1, of: parts.length }));
    // So that a review which runs out of time or money goes on from where it stopped.
    if (!known && parts.length > 1) stored.savePart(name, question, answer);
    answers.push(answer);
  }
  const findings = answers.flatMap((answer) => answer.findings);
  const summaries = new Set(answers.map(({ summary }) => summary));
  const resolved = new Set(answers.flatMap((answer) => answer.resolved));
  return {
    summary: clipped([...summaries].join(" "), 2000),
    findings: carriedOver(findings, { earlier, followed, resolved, afresh: readAll }),
    policyKey,
    digests: change.digests,
  };
}
