// Gathers what a run's report shows. It is masked as the run ends, because whichever process posts it later may not have
// the variables that the checks had.

import type { RunResult } from "../config/api.ts";
import { textsOf, withTexts } from "../config/mask.ts";
import { heldBy } from "../git/holder.ts";
import type { Repo } from "../repo/repo.ts";
import { publishable, shortened } from "../repo/report/publishable.ts";
import { lastLines, logSections, SETUP_LOG, TAIL_BYTES } from "../run/logs.ts";
import { type Evidence, updateReport } from "../store/reports.ts";
import { messageOf } from "../system/errors.ts";

const MOST_FAILURES = 5;
const MOST_LINES = 20;
const LONGEST_LINE = 200;
const LONGEST_EXCERPT = 2000;

/** The fields that hold a config's or a tool's words. */
const TEXTS: readonly string[] = ["name", "wanted", "version", "title"];

type Clean = (text: string) => Promise<string>;

async function excerptOf(path: string, clean: Clean): Promise<string> {
  // Far more than is shown, since a private key is known by its first line.
  const tail = (await lastLines(path, Number.POSITIVE_INFINITY)).join("\n");
  // The tail of a long log may start in the middle of a secret.
  return excerptIn(Bun.file(path).size > TAIL_BYTES ? tail.replace(/^.*/, "…") : tail, clean);
}

async function excerptIn(text: string, clean: Clean): Promise<string> {
  const lines = (await clean(text))
    .split("\n")
    .slice(-MOST_LINES)
    .map((line) => shortened(line, LONGEST_LINE));
  while (lines.join("\n").length > LONGEST_EXCERPT) lines.shift();
  return lines.join("\n");
}

/** The checks that failed or, when the commit failed before any did, its setup. */
function failuresOf(runId: string, result: RunResult): { title: string; path?: string }[] {
  const logs = logSections(runId, result);
  const failed = result.checks.flatMap(({ name, outcome, reason }, at) =>
    outcome === "failed"
      ? [{ title: reason ? `${name}: ${reason}` : name, path: logs.find(({ index }) => index === at)?.path }]
      : [],
  );
  if (failed.length > 0 || result.state !== "failure") return failed.slice(0, MOST_FAILURES);
  return logs.filter(({ title }) => title === SETUP_LOG);
}

async function evidenceOf({ clone }: Repo, runId: string, result: RunResult): Promise<Evidence> {
  const holder = heldBy(clone, result.sha);
  const clean: Clean = (text) => publishable(text, holder);
  const evidence: Evidence = {
    checks: result.checks.map(({ name, outcome, durationMs, savedMs, worker }) => ({
      name,
      outcome,
      durationMs,
      savedMs,
      worker,
    })),
    tools: result.tools ?? [],
    failures: [],
  };
  for (const { title, path } of failuresOf(runId, result))
    evidence.failures.push({ title, excerpt: path ? await excerptOf(path, clean) : "" });
  if (result.state === "failure" && result.checks.length === 0 && result.problem)
    evidence.failures = [{ title: result.description, excerpt: await excerptIn(result.problem, clean) }];
  const cleaned = new Map<string, string>();
  for (const text of new Set(textsOf(evidence, TEXTS))) cleaned.set(text, await clean(text));
  return withTexts(evidence, (text) => cleaned.get(text) ?? "", TEXTS);
}

/** A failure here must not cost the run its result, so it is kept for the poster to tell. */
export async function keepEvidence(
  repo: Repo,
  runId: string,
  result: RunResult,
  logsOf: string = runId,
): Promise<void> {
  const report = await evidenceOf(repo, logsOf, result).then(
    (evidence) => ({ evidence }),
    (error) => ({ problem: messageOf(error) }),
  );
  updateReport(repo.store, runId, report);
}
