import { failureText } from "../../change/gate.ts";
import { redact } from "../../config/mask.ts";
import { rememberTrial } from "../../dispatch/stored.ts";
import { validateUnattended } from "../../dispatch/unattended.ts";
import type { HostedCheck } from "../../forge/progress.ts";
import { changedFiles, mergeBase } from "../../git/diff.ts";
import { heldBy } from "../../git/holder.ts";
import { classify } from "../../repair/failures/classify.ts";
import { excerptOf } from "../../repair/failures/excerpt.ts";
import { signatureOf } from "../../repair/failures/signature.ts";
import { resultOf } from "../../run/result.ts";
import { isKnownFlake } from "../../store/flakes.ts";
import { findRun } from "../../store/runs.ts";
import { DroverError } from "../../system/errors.ts";
import { checkKey } from "../decide/checks.ts";
import type { Failure } from "../decision.ts";
import type { Cause } from "../event-schema.ts";
import { eventsOf } from "../events.ts";
import type { FactsInHand } from "../observe/observe.ts";
import { localValidation } from "../observe/results.ts";
import type { Session } from "../session.ts";

const BASE_FINISHES_MS = 3_600_000;

export interface Evidence {
  cause: Cause;
  step?: string;
  excerpt: string;
}

/** The names of the checks that fail on the base's tip, by a stored result or else by running them. */
async function failingOnBase(
  { store, hosted, options }: Session,
  { commits, checks, baseConfig, seen }: FactsInHand,
): Promise<string[]> {
  const { base } = commits;
  const control = seen.validation?.control;
  if (control?.sha === base.sha && seen.validation?.failed.length) return control.failed;
  const config = baseConfig ? { from: base } : checks;
  if (!config) return [];
  const stored = [
    baseConfig && localValidation(hosted, base.sha, undefined),
    localValidation(hosted, base.sha, config),
  ];
  const known = stored.find((validation) => validation?.state === "success" || validation?.state === "failure");
  const { interrupt, display } = options;
  if (!known) {
    const { runId } = await validateUnattended(hosted, base, { interrupt, display, config, base, keepGoing: true });
    rememberTrial(store, base.sha, config, runId);
  }
  interrupt.stop.throwIfAborted();
  const validation = known ?? localValidation(hosted, base.sha, config);
  return validation?.state === "failure" ? [...validation.failed, validation.description] : [];
}

export async function hostedEvidence(
  session: Session,
  check: HostedCheck,
  onBase: HostedCheck[],
  changedPaths: string[],
): Promise<Evidence> {
  const failure = await session.forge.jobFailure(check);
  const ofLog = excerptOf(failure.log);
  const excerpt = [...new Set([check.description, ...failure.notes.slice(0, 20)]), ofLog]
    .filter(Boolean)
    .join("\n")
    .slice(-20_000);
  const kind = classify({ failure, description: check.description, excerpt: ofLog, changedPaths });
  const baseFails = onBase.some((other) => other.state === "failed" && checkKey(other) === checkKey(check));
  const unlessTrouble = baseFails ? "base" : kind === "transient" ? "suspect" : "real";
  return { cause: kind === "real" || kind === "transient" ? unlessTrouble : kind, step: failure.step, excerpt };
}

/** Gathers the evidence on each failure and records its cause. No model is asked. */
export async function triage(session: Session, facts: FactsInHand, failures: Failure[]): Promise<void> {
  const { hosted, forge, subject } = session;
  const { clone } = hosted;
  const { head, base } = facts.commits;
  const anyHosted = failures.some((failure) => failure.hosted);
  const onBase = anyHosted ? await forge.checksOn(base.sha) : [];
  const changed = anyHosted ? await changedFiles(clone, await mergeBase(clone, base.sha, head.sha), head.sha) : [];
  const localOnBase = failures.some(({ runId }) => runId) ? await failingOnBase(session, facts) : [];
  const earlier = eventsOf(facts.history, "triaged").filter((event) => event.head === head.sha);
  // A base that has just moved has no result yet, which does not show that it has been mended.
  const awaitsBase = (key: string): boolean => {
    const before = earlier.filter((event) => event.triage.key === key);
    const since = before.find((event) => event.base === base.sha)?.at ?? facts.seen.now;
    const finished = onBase.some((other) => checkKey(other) === key && ["passed", "failed"].includes(other.state));
    return before.at(-1)?.triage.cause === "base" && !finished && facts.seen.now - since < BASE_FINISHES_MS;
  };

  for (const { id: checkId, key, name, url, hosted: check, runId = "" } of failures) {
    const local = async (): Promise<Evidence> => {
      const run = findRun(session.store, runId);
      const result = run && resultOf(run);
      if (!result) throw new DroverError(`The run in which ${name} failed is no longer stored.`);
      return { cause: localOnBase.includes(name) ? "base" : "real", excerpt: await failureText(runId, result, name) };
    };
    const evidence = await (check
      ? hostedEvidence(
          session,
          check,
          onBase,
          changed.map(({ path }) => path),
        )
      : local());
    const excerpt = await redact(evidence.excerpt, hosted.secrets, heldBy(clone, head.sha));
    const signature = signatureOf(name, excerpt);
    const seenBefore = earlier.some(
      (event) => event.triage.checkId !== checkId && event.triage.signature.id === signature.id,
    );
    // A known flake is given one re-run, even when its log looks like a real failure.
    const flaky =
      evidence.cause === "real" &&
      check?.job &&
      facts.seen.canRerun &&
      !seenBefore &&
      isKnownFlake(session.store, subject.repo, signature.id);
    const baseUnfinished = (check && evidence.cause === "real" && awaitsBase(key)) || undefined;
    const found = {
      ...evidence,
      cause: baseUnfinished ? "base" : flaky ? "suspect" : evidence.cause,
      checkId,
      key,
      name,
      url,
      excerpt,
      signature,
    } as const;
    session.record({ type: "triaged", head: head.sha, base: base.sha, triage: found, baseUnfinished });
  }
}
