import { fitBody, inert, inertLine, marker } from "../../forge/markdown.ts";
import { type Finding, VERDICT_NAMES } from "../../review/findings.ts";
import { headline } from "../../review/report.ts";
import type { JudgeReport, ReviewReport } from "../../review/report-schema.ts";
import { acceptHint, needsUser, type Unread, whyUnread } from "../../review/unread.ts";
import { plural } from "../../system/text.ts";

export const AUDIT = "review";
const NAMES_IN_A_PARAGRAPH = 50;

export function findingKind({ id }: Finding): string {
  return `finding:${id}`;
}

function heading({ severity, title }: Finding): string {
  return `**${severity}: ${inertLine(title)}**`;
}

function place({ path, line, endLine, id }: Finding): string {
  return `${inertLine(path)}:${line}${endLine ? `-${endLine}` : ""} · \`${id}\``;
}

function details({ scenario, fix }: Finding): string {
  return `${inert(scenario)}\n\n**Fix:** ${inert(fix)}`;
}

export function inlineComment(finding: Finding): string {
  const footer = `_${finding.judges.join(", ")}_ · to dismiss: \`drover review dismiss ${finding.id} --reason "..."\``;
  return fitBody([marker(findingKind(finding)), heading(finding), details(finding), footer]);
}

function judgeRow({ name, status, verdict, summary }: JudgeReport): string {
  // An error's message can hold the agent's output and this machine's paths.
  const note = status === "error" ? "It gave no valid answer." : inertLine(summary);
  return `| ${name} | ${verdict ? VERDICT_NAMES[verdict] : "Skipped"} | ${note} |`;
}

/** Text before binary files, and in paragraphs, so that a long list crowds out no finding. */
function unreadParagraphs(unread: Unread[]): string[] {
  const rank = (file: Unread): number => (needsUser(file) ? 0 : file.textId ? 1 : 2);
  const names = unread
    .toSorted((a, b) => rank(a) - rank(b))
    .map((file) => `${inertLine(file.path)} (${inertLine(whyUnread(file))})`);
  const groups = Map.groupBy(names, (_, at) => Math.floor(at / NAMES_IN_A_PARAGRAPH));
  return [...groups.values()].map((group) => `**Not read:** ${group.join(", ")}`);
}

/** The one comment that records a review. `inline` holds the ids of the findings that have a comment of their own. */
export function auditComment(report: ReviewReport, inline: Set<string>): string {
  const { agent, usage, findings, dropped, unread } = report;
  const cached = report.judges.filter(({ status }) => status === "cached").length;
  const cost = `$${usage.costUsd.toFixed(2)}${cached > 0 ? ` (${plural(cached, "judge")} had already seen this diff)` : ""}`;
  const [firstUnread = "", ...moreUnread] = unreadParagraphs(unread);
  return fitBody([
    marker(AUDIT),
    `### drover review: ${headline(report)}`,
    `Commit ${report.sha} · ${agent.kind}, provider ${inertLine(agent.provider)}, model ${inertLine(agent.model)} · cost ${cost}`,
    ["| Judge | Verdict | Summary |", "|---|---|---|", ...report.judges.map(judgeRow)].join("\n"),
    firstUnread,
    report.verdict === "incomplete"
      ? `No judge was asked. Once you have checked that text yourself, run \`${acceptHint(report.sha)}\` and review again.`
      : "",
    report.withdrawal?.state === "failed" ? "An earlier approval by drover could not be withdrawn." : "",
    report.verifyProblem ? "The verifier gave no answer, so the findings stand unverified." : "",
    ...findings
      .filter(({ id }) => !inline.has(id))
      .map((finding) => `${heading(finding)}\n${place(finding)}\n\n${details(finding)}`),
    ...findings
      .filter(({ id }) => inline.has(id))
      .map((finding) => `- ${heading(finding)} · ${place(finding)} · inline`),
    ...dropped.map(
      (finding) =>
        `- ${finding.droppedBy === "user" ? "Dismissed" : "Rejected by the verifier"}: ${inertLine(finding.title)} · ${place(finding)} · ${inertLine(finding.reason)}`,
    ),
    ...moreUnread,
  ]);
}
