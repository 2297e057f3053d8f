import { assemble, quotedForPrompt, section } from "../agent/prompt.ts";
import { someOf } from "../system/text.ts";
import type { Edits, RepairJob, RepairProblem, RepairTools } from "./job.ts";
import { askToEdit, outcomeSchema, TryFailed } from "./job.ts";

const MOST_LOGS = 6;

export async function fix(
  job: RepairJob,
  tools: RepairTools,
  { failures, findings }: Extract<RepairProblem, { type: "fix" }>,
): Promise<Edits> {
  const { head } = job;
  // A matrix often fails many times in one way.
  const distinct = [...new Map(failures.map((failure) => [failure.signature.title, failure])).values()].slice(
    0,
    MOST_LOGS,
  );
  const situation = assemble(
    ...distinct.map(({ name, step, excerpt }) =>
      section("A failed check", quotedForPrompt("log", `Check: ${name}\n${step ? `Step: ${step}\n` : ""}\n${excerpt}`)),
    ),
    section(
      "Findings of the review",
      findings.length > 0 && quotedForPrompt("findings", JSON.stringify(findings, null, 1)),
    ),
  );
  const input = { failures: failures.map(({ name, step, excerpt }) => ({ name, step, excerpt })), findings };
  const { answer, tree } = await askToEdit(job, tools, head, { role: "fix", situation, input, schema: outcomeSchema });
  if (answer.outcome === "gave_up")
    throw new TryFailed(`the agent gave up: ${answer.summary.slice(0, 500)}`, answer.summary.slice(0, 4000), {
      gaveUp: true,
    });
  if (tree === head.tree) throw new TryFailed("the agent changed nothing");
  const subject =
    findings.length > 0
      ? "Fix the review's findings"
      : `Fix ${someOf(
          failures.map(({ name }) => name),
          2,
        )}`;
  return { tree, subject, summary: answer.summary, turns: [[head.tree, tree]] };
}
