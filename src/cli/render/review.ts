import type { AgentIdentity } from "../../agent/agent.ts";
import { REVIEW_CONTEXT } from "../../config/names.ts";
import { type Brief, foregone } from "../../review/brief.ts";
import { blocks, JUDGES, type JudgeName } from "../../review/findings.ts";
import type { ReviewEvent } from "../../review/gate.ts";
import { Judgements } from "../../review/judgements.ts";
import { headline } from "../../review/report.ts";
import type { ReviewReport } from "../../review/report-schema.ts";
import { acceptCommand, whyUnread } from "../../review/unread.ts";
import { describeWithdrawal } from "../../review/withdraw.ts";
import { formatDuration, plural, shortSha } from "../../system/text.ts";
import { LiveLines } from "./live.ts";
import type { Output } from "./output.ts";

interface Choices {
  judges: readonly JudgeName[];
  dryRun?: boolean;
  force?: boolean;
  autoApprove?: boolean;
}

/** Says what is about to be reviewed and who pays; for a dry run, also each judge, file and post. */
export function printPlan(output: Output, brief: Brief, agent: AgentIdentity, choices: Choices): object {
  const { target, change } = brief;
  const say = (text: string): void => output.line(output.paint(undefined, text));
  const what = `${target.subject} (${shortSha(target.head.sha)}) against ${target.baseName}: ${plural(change.files.length, "file")}`;
  say(`${choices.dryRun ? "Would review" : "Reviewing"} ${what}`);
  output.line(
    output.paint("dim", `${agent.kind}, provider ${agent.provider}, model ${agent.model}; billed to ${agent.billed}`),
  );
  if (!choices.dryRun) return {};

  const known = foregone(brief);
  const stored = new Judgements(brief);
  const judges = choices.judges.map((name) => {
    const cached = !choices.force && stored.ofThisDiff(name);
    return { name, action: known ? `skipped: ${known.reason}` : cached ? "has seen this diff" : "would be asked" };
  });
  const unread = new Map(change.unread.map((file) => [file.path, whyUnread(file)]));
  const posts = [
    `the status "${REVIEW_CONTEXT}"`,
    "inline comments",
    "the audit comment",
    ...(choices.autoApprove ? ["an approval, if earned"] : []),
  ];
  const wouldPost = target.on && choices.judges.length === JUDGES.length ? posts : [];
  for (const { name, action } of judges) say(`  ${name}: ${action}`);
  for (const { path, status } of change.files)
    say(`  ${status} ${path}${unread.has(path) ? ` (not read: ${unread.get(path)})` : ""}`);
  say(wouldPost.length > 0 ? `Would post to ${target.on?.pull.url}: ${wouldPost.join(", ")}.` : "Would post nothing.");
  const { fingerprint: _, ...identity } = agent;
  return {
    sha: target.head.sha,
    dryRun: true,
    agent: identity,
    judges,
    files: change.files.map(({ path }) => path),
    unread: change.unread,
    wouldPost,
  };
}

export class ReviewProgress {
  private readonly live: LiveLines;
  private readonly asking = new Map<string, { since: number; note: string }>();

  constructor(private readonly output: Output) {
    this.live = new LiveLines(output, (spinner) =>
      [...this.asking].map(
        ([role, { since, note }]) =>
          `${spinner} ${role} ${output.paint("dim", note + formatDuration(performance.now() - since))}`,
      ),
    );
  }

  readonly emit = (event: ReviewEvent): void => {
    const { output } = this;
    const since = this.asking.get(event.role)?.since ?? performance.now();
    if (event.type === "asking") {
      this.asking.set(event.role, { since, note: event.parts > 1 ? `part ${event.part} of ${event.parts}, ` : "" });
      if (!output.isTerminal && event.part === 1) this.live.print(`> ${event.role} started`);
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
    this.live.print(`${mark} ${event.role} ${output.paint("dim", notes[event.status])}`);
  };

  [Symbol.dispose](): void {
    this.live[Symbol.dispose]();
  }
}

function printFinding(output: Output, finding: ReviewReport["findings"][number]): void {
  const { severity, title, path, line, id, judges, code } = finding;
  const indented = (text: string): string => output.paint(undefined, text.replace(/^/gm, "  "));
  output.line(`\n${output.paint(blocks(finding) ? "red" : "yellow", severity)} ${output.paint("bold", title)}`);
  output.line(output.paint("dim", `  ${path}:${line} · ${judges.join(", ")} · ${id}`));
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
}

export function printReport(output: Output, report: ReviewReport, logDir: string): void {
  for (const finding of report.findings) printFinding(output, finding);
  output.line();
  for (const { droppedBy, title, id, reason } of report.dropped) {
    output.line(output.paint("dim", `${droppedBy === "user" ? "Dismissed" : "Rejected"}: ${title} (${id}): ${reason}`));
  }
  for (const file of report.unread) output.line(output.paint("yellow", `Not read: ${file.path} (${whyUnread(file)})`));
  if (report.verdict === "incomplete") {
    output.line("No judge was asked. Take that text out of the change, or check it yourself and review again after:");
    output.line(`  ${acceptCommand(report.sha)}`);
  }
  const { withdrawal } = report;
  if (withdrawal)
    output.line(output.paint(withdrawal.state === "failed" ? "red" : "yellow", describeWithdrawal(withdrawal)));
  const failures = report.judges.filter(({ status }) => status === "error");
  for (const { name, summary } of failures) output.line(output.paint("red", `${name}: ${summary}`));
  if (report.verifyProblem)
    output.line(output.paint("yellow", `The findings stand unverified. ${report.verifyProblem}`));
  if (failures.length > 0) output.line(output.paint("dim", `The agent's logs: ${logDir}`));
  const cost = output.paint("dim", `· $${report.usage.costUsd.toFixed(2)}`);
  output.line(`${output.paint(report.verdict === "approve" ? "green" : "red", headline(report))} ${cost}`);
}
