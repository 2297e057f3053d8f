// Has the user's agent say which findings are one, and which describe the defect that a later fix mended.
import { join } from "node:path";
import * as v from "valibot";
import { openAgent } from "../src/agent/open.ts";
import { assemble, quotedForPrompt, section } from "../src/agent/prompt.ts";
import { loadSettings } from "../src/config/settings.ts";
import { Git } from "../src/git/git.ts";
import { Store } from "../src/store/store.ts";
import type { Case } from "./case.ts";
import type { Review } from "./review.ts";

const schema = v.object({
  duplicates: v.array(v.array(v.string())),
  isDefect: v.boolean(),
  matches: v.array(v.string()),
});

export type Labels = v.InferOutput<typeof schema> & { costUsd: number };

/** It is not told a finding's severity or score, nor whether it was shown. `scratch` has the checkout in `project`. */
export async function label({ defects: [defect] }: Case, review: Review, scratch: string): Promise<Labels> {
  const findings = [...review.findings, ...review.dropped]
    .map(({ id, path, line, title, scenario, duplicates = [] }) => ({
      ...{ id, path, line, title, scenario },
      alsoWorded: duplicates.map((one) => one.title),
    }))
    .sort((a, b) => a.id.localeCompare(b.id));
  if (!defect && review.findings.filter(({ folded }) => !folded).length < 2)
    return { duplicates: [], isDefect: false, matches: [], costUsd: 0 };
  const worktree = join(scratch, "project");
  const prompt = assemble(
    await Bun.file(join(import.meta.dir, "label.md")).text(),
    section("The findings", quotedForPrompt("findings", JSON.stringify(findings, null, 1))),
    section("The later fix", defect && quotedForPrompt("fix", `${defect.about}\n\n${defect.fix?.patch}`)),
    section("The change", quotedForPrompt("diff", await new Git(worktree).run(["diff-tree", "-p", "main", "HEAD"]))),
  );
  const agent = await openAgent({ store: new Store(join(scratch, "state")), settings: await loadSettings() });
  const reply = await agent.run({
    ...{
      role: "verify",
      prompt,
      input: { labelling: true, findings },
      schema,
      worktree,
      access: "read",
      readable: [],
      hidden: [],
    },
    limits: { timeoutMs: 600_000, budgetUsd: 5 },
    ...{ logPath: join(scratch, "label.log"), marker: "DROVER_LABELLING", signal: new AbortController().signal },
  });
  if (!reply.ok) throw new Error(`No labels: ${reply.message}`);
  return { ...reply.answer, costUsd: reply.usage.costUsd };
}
