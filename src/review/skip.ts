import * as v from "valibot";
import { assemble, instructions, quotedForPrompt, section } from "../agent/prompt.ts";
import { CONFIG_DEFAULTS } from "../config/defaults.ts";
import { matcher } from "../system/files.ts";
import { digest } from "../system/hash.ts";
import type { Brief } from "./brief.ts";
import { blocks, clipped, type JudgeName } from "./findings.ts";
import type { Judges } from "./judge.ts";
import { changedSince, type Judgement } from "./judgements.ts";

const score = v.pipe(v.number(), v.minValue(0), v.maxValue(10));
const answerSchema = v.object({
  judges: v.array(v.object({ name: v.string(), skippable: score, confidence: score, risk: score, reason: v.string() })),
});
type Advice = v.InferOutput<typeof answerSchema>["judges"];

const DIFF_SAMPLE = 8000;

/** The rules that no advice can lift. `last` is the judge's last round, so there is none in the first. */
function maySkip(name: JudgeName, last: Judgement | undefined, brief: Brief): boolean {
  const { always = CONFIG_DEFAULTS.review.always, paths } = brief.job.policy?.judges?.[name] ?? {};
  if (!last || always || last.policyKey !== brief.policyKey) return false;
  if (last.findings.some((finding) => blocks(finding) && finding.rejected === undefined)) return false;
  // Until the config narrows them, a critical judge's paths are everything.
  const watched = paths?.length ? paths : name === "maintenance" ? [] : ["**"];
  const changed = new Set(changedSince(brief, last));
  // Moving a file out of a folder changes that folder too.
  const origins = brief.change.files.filter(({ path }) => changed.has(path)).map(({ oldPath }) => oldPath);
  return ![...changed, ...origins].some(matcher(watched));
}

async function askAdvice(candidates: Map<JudgeName, Judgement>, brief: Brief, judging: Judges): Promise<Advice> {
  const changed = new Set([...candidates.values()].flatMap((last) => changedSince(brief, last)));
  const patches = brief.change.shown
    .filter(({ path }) => changed.has(path))
    .map(({ patch }) => patch.slice(0, DIFF_SAMPLE));
  const input = {
    judges: [...candidates].map(([name, { summary }]) => ({ name, lastSummary: summary })),
    files: [...changed].slice(0, 300),
  };
  const prompt = assemble(
    instructions("skip"),
    section(
      "The judges, and the files changed since their last round",
      quotedForPrompt("facts", JSON.stringify(input, null, 1)),
    ),
    section("What the author says", quotedForPrompt("description", brief.job.description.slice(0, 2000))),
    section("The start of the diff", quotedForPrompt("diff", patches.join("\n").slice(0, DIFF_SAMPLE))),
  );
  const reply = await judging.ask({ role: "skip", prompt, input, schema: answerSchema });
  return reply.ok ? reply.answer.judges : [];
}

/** The judges to skip, each with the reason. The advice is asked for once for a commit. */
export async function chooseSkips(
  due: Map<JudgeName, Judgement | undefined>,
  brief: Brief,
  judging: Judges,
): Promise<Map<JudgeName, string>> {
  const candidates = new Map([...due].filter((entry): entry is [JudgeName, Judgement] => maySkip(...entry, brief)));
  if (candidates.size === 0) return new Map();
  const key = digest("skip", brief.job.head.sha, brief.policyKey, brief.job.policy);
  const advice = brief.memos.get<Advice>(key) ?? (await askAdvice(candidates, brief, judging));
  brief.memos.set(key, advice);
  return new Map(
    [...candidates.keys()].flatMap((name) => {
      const given = advice.find((entry) => entry.name === name);
      const convincing = given && given.skippable >= 7 && given.confidence >= 7 && given.risk <= 3;
      return convincing ? [[name, clipped(given.reason, 300)] as const] : [];
    }),
  );
}
