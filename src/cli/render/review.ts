import type { ReviewPlan } from "../../ops/review.ts";
import {
  acceptHint,
  blocks,
  describeAgent,
  describeWithdrawal,
  headline,
  judgesFailures,
  whyUnread,
} from "../../ops/review.ts";
import type { ReviewReport } from "../../review/report-schema.ts";
import type { ReviewEvent } from "../../review/review.ts";
import { describeCost } from "../../system/cost.ts";
import { formatDuration, plural } from "../../system/text.ts";
import { LiveLines } from "./live.ts";
import type { Output } from "./output.ts";

/** The manual's word for it. */
function nameOf(role: string): string {
  return role === "verify" ? "editor" : role;
}

export class ReviewProgress {
  private readonly live: LiveLines;
  private readonly asking = new Map<string, { since: number; note: string }>();

  constructor(private readonly output: Output) {
    this.live = new LiveLines(output, (spinner) =>
      [...this.asking].map(
        ([role, { since, note }]) =>
          `${spinner} ${nameOf(role)} ${output.paint("dim", note + formatDuration(performance.now() - since))}`,
      ),
    );
  }

  readonly emit = (event: ReviewEvent): void => {
    const { output } = this;
    const since = this.asking.get(event.role)?.since ?? performance.now();
    if (event.type === "asking") {
      this.asking.set(event.role, { since, note: event.parts > 1 ? `part ${event.part} of ${event.parts}, ` : "" });
      if (!output.isTerminal && event.part === 1) this.live.print(`> ${nameOf(event.role)} started`);
      return;
    }
    this.asking.delete(event.role);
    const found = plural(event.findings, "finding");
    const notes = {
      judged: `${found} in ${formatDuration(performance.now() - since)}`,
      cached: `${found}, from the same diff`,
      skipped: "skipped",
      error: "no answer",
    };
    const mark = event.status === "error" ? output.paint("red", "✗") : output.paint("green", "✓");
    this.live.print(`${mark} ${nameOf(event.role)} ${output.paint("dim", notes[event.status])}`);
  };

  [Symbol.dispose](): void {
    this.live[Symbol.dispose]();
  }
}

const DESPITE_SCORE = {
  critical: "It blocks whatever its score, as it is critical.",
  security: "It blocks whatever its score, as the security judge raised it.",
  earlier: "It blocks whatever its score, as it blocked in an earlier round.",
};

function printFinding(output: Output, finding: ReviewReport["findings"][number]): void {
  const { severity, title, path, line, id, judges, code, score, suggestion, duplicates = [] } = finding;
  const indented = (text: string): string => output.paint(undefined, text.replace(/^/gm, "  "));
  output.line(`\n${output.paint(blocks(finding) ? "red" : "yellow", severity)} ${output.paint("bold", title)}`);
  output.line(
    output.paint(
      "dim",
      `  ${path}:${line} · ${judges.join(", ")} · ${id}${score === undefined ? "" : ` · score ${score}`}`,
    ),
  );
  if (finding.blocksDespiteScore) output.line(output.paint("dim", `  ${DESPITE_SCORE[finding.blocksDespiteScore]}`));
  for (const [at, text] of code.lines.entries()) {
    const number = code.firstLine + at;
    output.line(
      output.paint(
        number === line ? undefined : "dim",
        `  ${number === line ? ">" : " "} ${String(number).padStart(4)} │ ${text}`,
      ),
    );
  }
  output.line(indented(finding.scenario));
  output.line(indented(`Fix: ${finding.fix}`));
  if (suggestion) output.line(output.paint("green", suggestion.replacement.replace(/^/gm, "  + ")));
  for (const one of duplicates)
    output.line(output.paint("dim", `  Also reported at ${one.path}:${one.line}: ${one.title}`));
}

export function printReport(output: Output, report: ReviewReport, logDir: string): void {
  const shown = report.findings.filter(({ folded }) => !folded);
  for (const finding of shown) printFinding(output, finding);
  output.line();
  const folded = report.findings.length - shown.length;
  if (folded > 0) output.line(output.paint("dim", `${plural(folded, "more finding")} scored low; --json has all.`));
  for (const { droppedBy, title, id, reason } of report.dropped) {
    output.line(output.paint("dim", `${droppedBy === "user" ? "Dismissed" : "Rejected"}: ${title} (${id}): ${reason}`));
  }
  for (const file of report.unread) output.line(output.paint("yellow", `Not read: ${file.path} (${whyUnread(file)})`));
  if (report.verdict === "incomplete") {
    output.line("No judge was asked. Take that text out of the change, or check it yourself and review again after:");
    output.line(`  ${acceptHint(report.sha)}`);
  }
  if (shown.some(blocks)) {
    output.line('Commit a fix and review again, or let "drover babysit --local" repair it.');
    output.line('If a finding is wrong: drover review dismiss ID --reason "..."');
  }
  const { withdrawal } = report;
  if (withdrawal)
    output.line(output.paint(withdrawal.state === "failed" ? "red" : "yellow", describeWithdrawal(withdrawal)));
  const failures = judgesFailures(report);
  for (const line of failures) output.line(output.paint("red", line));
  if (report.verifyProblem)
    output.line(output.paint("yellow", `The findings stand unverified. ${report.verifyProblem}`));
  if (failures.length > 0) output.line(output.paint("dim", `The agent's logs: ${logDir}`));
  const cost = output.paint("dim", `· ${report.usage.costUnknown ? "cost " : ""}${describeCost(report.usage)}`);
  output.line(`${output.paint(report.verdict === "approve" ? "green" : "red", headline(report))} ${cost}`);
}

export function printPlan(output: Output, { what, agent, preview }: ReviewPlan): void {
  output.say(`${preview ? "Would review" : "Reviewing"} ${what}`);
  output.say(describeAgent(agent), "dim");
  if (!preview) return;
  const { judges, files, unread, wouldPost, url } = preview;
  const reasons = new Map(unread.map((file) => [file.path, whyUnread(file)]));
  for (const { name, action } of judges) output.say(`  ${name}: ${action}`);
  for (const { path, status } of files)
    output.say(`  ${status} ${path}${reasons.has(path) ? ` (not read: ${reasons.get(path)})` : ""}`);
  output.say(wouldPost.length > 0 ? `Would post to ${url}: ${wouldPost.join(", ")}.` : "Would post nothing.");
}
