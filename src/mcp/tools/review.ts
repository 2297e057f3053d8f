import { blocks, headline, needsUser, reviewChange, reviewInput } from "../../ops/review.ts";
import type { Verdict } from "../../review/findings.ts";
import { DroverError } from "../../system/errors.ts";
import { shortSha } from "../../system/text.ts";
import { ADDS, defineTool, described, firstOf } from "../tool.ts";

const MOST_FINDINGS = 10;

const REPAIR = "Fix the findings that block, commit, and review again. Only the user dismisses one.";
const NEXT: Record<Verdict, string | undefined> = {
  approve: undefined,
  changes_requested: REPAIR,
  blocked: REPAIR,
  incomplete: "Tell the user which files could not be read: only they can accept that.",
  error: 'Tell the user, and suggest "drover doctor".',
};

const { base, pr, judges } = reviewInput.entries;

export const reviewTool = defineTool(
  {
    base: described(base, "Review HEAD against this ref, such as main, and post nothing"),
    pr: described(pr, "The pull request; by default the current branch's"),
    judges: described(judges, "With fewer than all, nothing is posted"),
  },
  {
    name: "review",
    description:
      "Have drover's model judges review what is committed. It costs the user money. Without base, it reviews a pull " +
      "request as it was pushed, and posts the findings and a status there. It never approves the pull request.",
    annotations: ADDS,
    async call(context, input) {
      if (input.base !== undefined && input.pr !== undefined) throw new DroverError("Give base or pr, not both.");
      const result = await reviewChange(context, input);
      if (result.outcome !== "reviewed") throw new Error("The review was only planned");
      const { report, wasRefused } = result;
      const { verdict, sha, base, pr, partial, usage } = report;
      const findings = report.findings.toSorted((a, b) => Number(blocks(b)) - Number(blocks(a)));
      const { shown, more } = firstOf(findings, MOST_FINDINGS);
      const silent = report.judges.flatMap(({ name, status, summary }) =>
        status === "error" ? `${name}: ${summary}` : [],
      );
      const refusal = wasRefused ? "The forge did not take the review's result." : undefined;
      return {
        ...{
          verdict,
          description: headline(report),
          sha,
          base,
          pr,
          partial,
          costUsd: usage.costUnknown ? undefined : usage.costUsd,
        },
        findings: shown.map((finding) => {
          const { id, severity, path, line, title, scenario, fix } = finding;
          return { id, severity, blocks: blocks(finding), path, line, title, scenario, fix };
        }),
        moreFindings: more,
        unread: firstOf(report.unread.filter(needsUser), MOST_FINDINGS).shown.map(({ path }) => path),
        error: verdict === "error" ? silent.join("\n") || headline(report) : refusal,
        next: NEXT[verdict],
      };
    },
    inWords: ({ description, sha, base, findings, moreFindings, unread, error }) => [
      `${description} (${shortSha(sha)} against ${base})`,
      error,
      ...findings.map(({ severity, path, line, title, fix }) => `${severity} ${path}:${line} ${title}\n  Fix: ${fix}`),
      moreFindings !== undefined && `And ${moreFindings} more.`,
      ...unread.map((path) => `Not read: ${path}`),
    ],
  },
);
