// The editor: one more call that rejects what is wrong, groups what has one cause, and scores what is left.
import * as v from "valibot";
import { assemble, instructions, quotedForPrompt, section } from "../agent/prompt.ts";
import type { Brief } from "./brief.ts";
import { blocks, clipped, type Finding } from "./findings.ts";
import type { Judges } from "./judge.ts";
import { describedByAuthor, shown } from "./judge.ts";
import { splitIntoParts } from "./parts.ts";

/** Of the findings in one call. With the diff of their files, that leaves a model room to read. */
const MOST_CHARACTERS = 200_000;

const answerSchema = v.object({
  rejected: v.array(v.object({ id: v.string(), reason: v.string() })),
  duplicates: v.nullish(v.array(v.array(v.string()))),
  scores: v.nullish(v.array(v.object({ id: v.string(), score: v.pipe(v.number(), v.minValue(0), v.maxValue(100)) }))),
});
export type EditorsAnswer = v.InferOutput<typeof answerSchema>;

/** Whether there is anything new to group, or that would block. `findings` are those that stand. */
export function needsEditor(findings: Finding[]): boolean {
  const isWorthACall = new Set(findings.map(({ id }) => id)).size > 1 || findings.some(blocks);
  return isWorthACall && findings.some(({ verified }) => !verified);
}

/** Groups from earlier rounds stay together. A cause is named after its clearest finding, which comes first in its list. */
function setCauses(findings: Finding[], lists: string[][]): void {
  const byId = new Map(findings.map((finding) => [finding.id, finding]));
  const join = (ids: string[]): void => {
    const named = findings.filter(({ id }) => ids.includes(id));
    const causes = new Set(named.map(({ cause }) => cause));
    const clearest = ids.find((id) => byId.has(id));
    if (causes.size > 1) for (const finding of findings) if (causes.has(finding.cause)) finding.cause = clearest;
  };
  for (const finding of findings) finding.cause ??= finding.id;
  for (const ids of lists) join(ids);
}

/** A score is of a group. One from an earlier round can rise, and never falls. */
function setScores(findings: Finding[], scores: NonNullable<EditorsAnswer["scores"]>): void {
  const given = Map.groupBy(scores, ({ id }) => id);
  for (const group of Map.groupBy(findings, ({ id, cause }) => cause ?? id).values()) {
    const fresh = group.flatMap(({ id }) => given.get(id) ?? []).map(({ score }) => score);
    const best = Math.max(...fresh, ...group.flatMap(({ score }) => score ?? []));
    // A new report that nobody has scored does not take the low score of an old one.
    if (fresh.length > 0) for (const finding of group) finding.score = best;
  }
}

/** Writes the answer into the findings that it is about. Ids that it made up are passed over. */
export function applyAnswer(findings: Finding[], { rejected, duplicates, scores }: EditorsAnswer): void {
  const reasons = new Map(rejected.map(({ id, reason }) => [id, clipped(reason.trim(), 1000)]));
  for (const finding of findings) {
    const reason = reasons.get(finding.id);
    Object.assign(finding, reason ? { rejected: reason } : { verified: true });
  }
  // A rejected finding says nothing of the others in its group, and nor does its score.
  const standing = findings.filter((finding) => !finding.rejected);
  if (duplicates) setCauses(standing, duplicates);
  // Chances from 0 to 1 would fold everything.
  if (scores && !scores.some(({ score }) => score > 0 && score < 1)) setScores(standing, scores);
}

/** In the order of their places, so that the reports of one defect come in one call. */
function inBatches(findings: Finding[]): Finding[][] {
  const batches: Finding[][] = [];
  let room = 0;
  const inOrder = findings.toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
  for (const same of Map.groupBy(inOrder, ({ id }) => id).values()) {
    const size = JSON.stringify(same.map(shown)).length;
    if (size > room) {
      batches.push([]);
      room = MOST_CHARACTERS;
    }
    batches.at(-1)?.push(...same);
    room -= size;
  }
  return batches;
}

async function askEditor(batch: Finding[], brief: Brief, judging: Judges): Promise<string | undefined> {
  // Where two judges gave one id, the editor reads the graver.
  const gravestFirst = batch.toSorted((a, b) => Number(blocks(b)) - Number(blocks(a)));
  const findings = [...Map.groupBy(gravestFirst, ({ id }) => id).values()].flatMap((same) =>
    same.slice(0, 1).map((one) => ({ ...shown(one), earlierScore: one.score })),
  );
  const paths = new Set(batch.map(({ path }) => path));
  const [part, ...rest] = splitIntoParts(brief.change.shown.filter(({ path }) => paths.has(path)));
  const prompt = assemble(
    instructions("verify"),
    section("The repository's guidelines, from the base branch", brief.guidelines),
    describedByAuthor(brief),
    section("The findings", quotedForPrompt("findings", JSON.stringify(findings, null, 1))),
    section(
      rest.length > 0 ? "Only the start of their files' diff; read the files for the rest" : "The diff of their files",
      quotedForPrompt("diff", part?.diff ?? ""),
    ),
  );
  const input = { sha: brief.job.head.sha, base: brief.mergeBase, findings };
  const reply = await judging.ask({ role: "verify", prompt, input, schema: answerSchema });
  if (!reply.ok) return reply.message;
  const { rejected, duplicates, scores } = reply.answer;
  const named = [...[...rejected, ...(scores ?? [])].map(({ id }) => id), ...(duplicates ?? []).flat()];
  if (named.length > 0 && !batch.some(({ id }) => named.includes(id))) return "The editor's answer names none of them.";
  applyAnswer(batch, reply.answer);
  return undefined;
}

/** With no valid answer the findings stand as they are, and it returns why. */
export async function verify(findings: Finding[], brief: Brief, judging: Judges): Promise<string | undefined> {
  for (const batch of inBatches(findings).filter((one) => one.some(({ verified }) => !verified))) {
    const problem = await askEditor(batch, brief, judging);
    if (problem) return problem;
  }
  return undefined;
}
