import * as v from "valibot";
import { assemble, instructions, quotedForPrompt, section } from "../agent/prompt.ts";
import type { Brief } from "./brief.ts";
import { blocks, clipped, type Finding, groupDuplicates } from "./findings.ts";
import type { Judges } from "./judge.ts";
import { shown } from "./judge.ts";
import { splitIntoParts } from "./parts.ts";

const answerSchema = v.object({ rejected: v.array(v.object({ id: v.string(), reason: v.string() })) });

/** The defects that would block and that the verifier has not seen in this diff. */
export function unverified(findings: Finding[]): [Finding, ...Finding[]][] {
  return groupDuplicates(findings).filter((group) => group.some((finding) => blocks(finding) && !finding.verified));
}

/** Marks each finding as verified or rejected. With no valid answer they all stand, and it returns why. */
export async function verify(
  groups: [Finding, ...Finding[]][],
  brief: Brief,
  judging: Judges,
): Promise<string | undefined> {
  // Every wording that blocks, because alike titles can be two defects, and rejecting one must not end the other.
  const findings = [...Map.groupBy(groups.flat().filter(blocks), ({ id }) => id).values()].flatMap((same) =>
    same.slice(0, 1).map(shown),
  );
  const paths = new Set(groups.map(([{ path }]) => path));
  const [part, ...rest] = splitIntoParts(brief.change.shown.filter(({ path }) => paths.has(path)));
  const prompt = assemble(
    instructions("verify"),
    section("The repository's guidelines, from the base branch", brief.guidelines),
    section("The findings", quotedForPrompt("findings", JSON.stringify(findings, null, 1))),
    section(
      rest.length > 0 ? "Only the start of their files' diff; read the files for the rest" : "The diff of their files",
      quotedForPrompt("diff", part?.diff ?? ""),
    ),
  );
  const input = { sha: brief.job.head.sha, base: brief.mergeBase, findings };
  const reply = await judging.ask({ role: "verify", prompt, input, schema: answerSchema });
  if (!reply.ok) return reply.message;
  for (const group of groups) {
    for (const finding of group) {
      const asked = blocks(finding) ? finding : group[0];
      const reason = clipped(reply.answer.rejected.find(({ id }) => id === asked.id)?.reason.trim() ?? "", 1000);
      Object.assign(finding, reason ? { rejected: reason } : { verified: true });
    }
  }
  return undefined;
}
