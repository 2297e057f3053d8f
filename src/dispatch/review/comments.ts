import { fenced, fitBody, inert, inertLine, marker } from "../../forge/markdown.ts";
import type { NewReview } from "../../forge/pulls.ts";
import type { MergedFinding } from "../../review/findings.ts";
import { type Finding, VERDICT_NAMES } from "../../review/findings.ts";
import { headline } from "../../review/report.ts";
import type { JudgeReport, ReviewReport } from "../../review/report-schema.ts";
import { acceptHint, needsUser, type Unread, whyUnread } from "../../review/unread.ts";
import { describeCost } from "../../system/cost.ts";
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

function details({ scenario, fix, duplicates = [] }: MergedFinding): string {
  const others = duplicates.map((one) => `- ${inertLine(one.title)} · ${place(one)}`);
  return [
    inert(scenario),
    `**Fix:** ${inert(fix)}`,
    ...(others.length > 0 ? [`Also reported as:\n${others.join("\n")}`] : []),
  ].join("\n\n");
}

function inFull(finding: MergedFinding): string {
  return `${heading(finding)}\n${place(finding)}\n\n${details(finding)}`;
}

/** `canApply`: the forge has a button for a suggestion. Any other shows it as code. */
export function inlineComment(finding: MergedFinding, canApply: boolean): NewReview["comments"][number] {
  const { path, line, endLine, id, judges, suggestion } = finding;
  const footer = `_${judges.join(", ")}_ · to dismiss: \`drover review dismiss ${id} --reason "..."\``;
  const code = suggestion && fenced(canApply ? "suggestion" : "", suggestion.replacement);
  const lines = endLine ? `lines ${line} to ${endLine}` : `line ${line}`;
  const offer = code && (canApply ? code : `In place of ${lines}:\n\n${code}`);
  const body = fitBody([
    marker(findingKind(finding)),
    heading(finding),
    offer ? `${details(finding)}\n\n${offer}` : details(finding),
    footer,
  ]);
  return { path, line, endLine: code && canApply ? endLine : undefined, body };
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
  const { shown = [], folded = [] } = Object.groupBy(findings, (one) => (one.folded ? "folded" : "shown"));
  const cached = report.judges.filter(({ status }) => status === "cached").length;
  const cost = `${describeCost(usage)}${cached > 0 ? ` (${plural(cached, "judge")} had already seen this diff)` : ""}`;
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
    report.verifyProblem ? "The editor gave no answer, so the findings stand unverified." : "",
    ...shown.filter(({ id }) => !inline.has(id)).map(inFull),
    ...shown.filter(({ id }) => inline.has(id)).map((finding) => `- ${heading(finding)} · ${place(finding)} · inline`),
    ...dropped.map(
      (finding) =>
        `- ${finding.droppedBy === "user" ? "Dismissed" : "Rejected by the editor"}: ${inertLine(finding.title)} · ${place(finding)} · ${inertLine(finding.reason)}`,
    ),
    ...moreUnread,
    // Last, so that they are the first to be cut, and an end tag that is cut with them hides nothing else.
    ...(folded.length > 0
      ? [
          `<details><summary>${plural(folded.length, "finding")} that scored low</summary>`,
          ...folded.map(inFull),
          "</details>",
        ]
      : []),
  ]);
}
