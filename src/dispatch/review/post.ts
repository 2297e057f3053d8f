import { ForgeError } from "../../forge/forge.ts";
import { isMarked, marker } from "../../forge/markdown.ts";
import { type FileDiff, hunksOf } from "../../git/diff.ts";
import type { HostedRepo } from "../../repo/hosted.ts";
import type { Finding, MergedFinding } from "../../review/findings.ts";
import { blocks } from "../../review/findings.ts";
import type { ReviewReport } from "../../review/report-schema.ts";
import { AUDIT, auditComment, findingKind, inlineComment } from "./comments.ts";
import { withoutSecrets } from "./without-secrets.ts";

const MOST_INLINE = 40;

/** A forge takes an inline comment only on lines that one hunk shows. */
function isInDiff({ path, line, endLine = line }: Finding, files: FileDiff[]): boolean {
  const file = files.find((candidate) => candidate.path === path);
  return hunksOf(file?.patch ?? "").some(({ first, last }) => first <= line && endLine <= last);
}

/** Puts the findings on their lines and updates the audit comment. What is already there is not posted again. */
export async function postReview(
  hosted: HostedRepo,
  number: number,
  given: ReviewReport,
  files: FileDiff[],
  secrets: string[],
): Promise<void> {
  const { forge } = hosted;
  const [viewer, discussion, report] = await Promise.all([
    forge.viewer(),
    forge.discussion(number),
    withoutSecrets(given, hosted.clone, [...secrets, ...hosted.secrets]),
  ]);
  const onLines = discussion.threads.flatMap(({ comments }) => comments);
  const posted = onLines.filter((comment) => isMarked(comment, viewer));
  const isNamed = (one: Finding): boolean =>
    posted.some((comment) => isMarked(comment, viewer, findingKind(one)) || comment.body.includes(`\`${one.id}\``));
  // A report that blocks is news, even when it joins one that has its comment.
  const isPosted = ({ duplicates = [], ...own }: MergedFinding): boolean =>
    [own, ...duplicates].some(isNamed) && [own, ...duplicates].filter(blocks).every(isNamed);
  const inline = new Set(report.findings.filter(isPosted).map(({ id }) => id));
  const fresh = report.findings
    .filter((finding) => !finding.folded && isInDiff(finding, files))
    .slice(0, MOST_INLINE)
    .filter(({ id }) => !inline.has(id));

  if (fresh.length > 0) {
    const comments = fresh.map((finding) => inlineComment(finding, forge.can.suggest));
    const body = `${marker("findings")}\nFindings on ${report.sha}.`;
    try {
      await forge.addReview(number, { sha: report.sha, event: "comment", body, comments });
      for (const { id } of fresh) inline.add(id);
    } catch (error) {
      // The forge's diff can differ from ours. The audit comment then carries these findings in full.
      if (!(error instanceof ForgeError && error.failure === "refused")) throw error;
    }
  }

  const body = auditComment(report, inline);
  const audit = discussion.comments.find((comment) => isMarked(comment, viewer, AUDIT));
  if (!audit) await forge.addComment(number, body);
  else if (audit.body !== body) await forge.editComment(audit, body);
}
