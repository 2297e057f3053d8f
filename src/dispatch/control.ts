// Before a failure in the sandbox is blamed on a commit, the same checks run there on one that should pass.

import type { PlannedCheck } from "../check/config/plan.ts";
import { installsPackages } from "../check/reuse/installs.ts";
import type { CheckResult, RunResult } from "../config/api.ts";
import { type Commit, resolveCommit } from "../git/clone.ts";
import type { Repo } from "../repo/repo.ts";
import { grantsDigest } from "../run/grants.ts";
import { lastLines, logSections } from "../run/logs.ts";
import { resultOf } from "../run/result.ts";
import { latestRuns } from "../store/runs.ts";
import { digest } from "../system/hash.ts";
import { shortSha, someOf } from "../system/text.ts";
import { MINUTE_MS } from "../system/time.ts";
import { generalRemedy, REFUSED_LOGIN, remedyFor, type Symptoms, withheldNames } from "./remedy.ts";
import type { Tried } from "./validate.ts";

/** A sandboxed run that has failed. */
export interface Suspect extends Tried {
  repo: Repo;
  commit: Commit;
  base: Commit;
  /** It ran a test command, of which no stored result says anything. */
  ownChecks?: unknown;
  /** Its checks, by name. */
  planned: Map<string, PlannedCheck>;
  /** Runs these of a commit's checks afresh, in the same sandbox. With `ownInstalls`, it installs afresh too. */
  tryOn(commit: Commit, names: string[] | undefined, ownInstalls: boolean): Promise<Tried>;
}

type Control = NonNullable<RunResult["control"]>;

const MOST_COMMITS = 200;
const PASS_COUNTS_MS = 60 * MINUTE_MS;
const LOG_LINES = 200;

function failedIn({ checks }: RunResult): string[] {
  return checks.filter(({ outcome }) => outcome === "failed").map(({ name }) => name);
}

/** Each commit's latest verdict, but for those that a control has put in doubt. */
function verdicts(repo: Repo): Map<string, RunResult> {
  const results = latestRuns(repo, "check", null, MOST_COMMITS).flatMap((run) => resultOf(run) ?? []);
  return new Map(
    results
      .filter(({ state }) => state !== "error")
      .toReversed()
      .map((result) => [result.sha, result]),
  );
}

/** The nearest commit that is known to pass these checks. */
async function knownToPass({ repo, commit, base }: Suspect, names: string[]): Promise<Commit | undefined> {
  const known = verdicts(repo);
  const passes = (sha: string): boolean => {
    const { state, checks = [] } = known.get(sha) ?? {};
    const green = checks.filter(({ outcome }) => outcome === "passed" || outcome === "reused");
    return state === "success" && names.every((wanted) => green.some(({ name }) => name === wanted));
  };
  const nearest = await repo.clone.git.run(["rev-list", `-${MOST_COMMITS}`, "--topo-order", commit.sha, base.sha]);
  const sha = nearest.split("\n").find(passes);
  return sha === undefined ? undefined : resolveCommit(repo.clone, sha);
}

function installNamed({ planned }: Suspect, name: string): PlannedCheck | undefined {
  const check = planned.get(name);
  return check && installsPackages(check) ? check : undefined;
}

/** Why these checks failed, with the ends of their logs and of the setups'. */
export async function failureLogs({ runId, result }: Tried, names: string[] = failedIn(result)): Promise<string> {
  const isWanted = (index?: number): boolean => index === undefined || names.includes(result.checks[index]?.name ?? "");
  const sections = logSections(runId, result).filter(({ index }) => isWanted(index));
  const logs = await Promise.all(sections.map(({ path }) => lastLines(path, LOG_LINES)));
  const reasons = result.checks.flatMap(({ name, reason }) => (names.includes(name) && reason) || []);
  return [result.problem, ...reasons, ...logs.flat()].join("\n");
}

async function symptomsOf(tried: Tried, names: string[], suspect: Suspect): Promise<Symptoms> {
  const install = names.map((name) => installNamed(suspect, name)).find(Boolean);
  return { text: await failureLogs(tried, names), install: install && (install.inputs ? "keyed" : "unkeyed") };
}

/** Those of the withheld variables that the commit's files name. */
async function mentionedIn(repo: Repo, { sha }: Commit): Promise<string[]> {
  const names = withheldNames(repo).filter((name) => /^[A-Z]/.test(name));
  if (names.length === 0) return [];
  const search = ["grep", "-h", "-o", "-I", "-w", "-F", ...names.flatMap((name) => ["-e", name]), sha];
  const { stdout } = await repo.clone.git.attempt([...search, "--", ":!*.md", ":!.github", ":!.gitea"]);
  return [...new Set(stdout.split("\n").filter(Boolean))];
}

function sandboxAtFault(result: RunResult, control: Control, what: string, why: string, remedy: string): RunResult {
  const description = `${what} failed because of drover's sandbox`;
  return { ...result, state: "error", description, problem: `${why}. ${remedy}`, control };
}

/**
 * The result with its cause. `again` says that the fault lay with an install from outside the sandbox, which has been
 * replaced, so that the commit deserves another run.
 */
export async function withControl(suspect: Suspect, mayRunAgain: boolean): Promise<RunResult | "again"> {
  const { repo, base, result } = suspect;
  const names = failedIn(result);
  const what = someOf(names) || "The config";
  const known = suspect.ownChecks ? undefined : await knownToPass(suspect, names);
  const commit = known ?? base;
  const control: Control = { sha: commit.sha, cause: "commit", failed: [], grants: grantsDigest(repo) };

  // The base may have no private package yet.
  const own = await symptomsOf(suspect, names, suspect);
  if (own.install && REFUSED_LOGIN.test(own.text)) {
    const remedy = remedyFor(repo, { text: "E401", install: own.install }) ?? generalRemedy(repo);
    return sandboxAtFault(result, { ...control, cause: "sandbox" }, what, "The registry asks for a login", remedy);
  }

  const outside = suspect.ownChecks || known ? undefined : verdicts(repo).get(base.sha);
  const failsOutside = outside && !outside.control ? failedIn(outside).filter((name) => names.includes(name)) : [];
  if (names.length > 0 && failsOutside.length === names.length)
    return { ...result, control: { ...control, cause: "base", failed: names } };

  const passKey = digest("control", repo.id, commit.sha, names, result.problem, suspect.ownChecks, control.grants);
  const passedAt = repo.store.memos.get<number>(passKey);
  if (passedAt !== undefined && Math.abs(Date.now() - passedAt) < PASS_COUNTS_MS) return { ...result, control };

  // A config or a setup that fails does so before any check.
  const wanted = names.length > 0 || result.problem ? names : undefined;
  // Where a check before them fails, as another lockfile's install may, their own failure shows nothing.
  const failsAlike = ({ result: other }: Tried): boolean =>
    names.length > 0
      ? failedIn(other).length > 0 && failedIn(other).every((name) => names.includes(name))
      : other.state === "failure" && other.description === result.description && !other.problem === !result.problem;
  const tried = await suspect.tryOn(commit, wanted, false);
  // With no control, nothing shows that the commit is at fault.
  if (tried.result.state === "error")
    return { ...tried.result, sha: result.sha, context: result.context, checks: result.checks };
  if (!failsAlike(tried)) {
    if (tried.result.state === "success") repo.store.memos.set(passKey, Date.now());
    return { ...result, control };
  }
  // An install can leave part of itself in the user's home, as a browser's download does.
  const isReusedInstall = ({ name, outcome }: CheckResult): boolean =>
    outcome === "reused" && installNamed(suspect, name) !== undefined;
  if (
    mayRunAgain &&
    tried.result.checks.some(isReusedInstall) &&
    (await suspect.tryOn(commit, wanted, true)).result.state === "success"
  )
    return "again";

  const failed = failedIn(tried.result);
  const symptoms = await symptomsOf(tried, failed, suspect);
  const remedy = known
    ? (remedyFor(repo, { ...symptoms, mentioned: await mentionedIn(repo, known) }) ?? generalRemedy(repo))
    : remedyFor(repo, symptoms);
  if (!remedy)
    return { ...result, control: { ...control, cause: failed.length < names.length ? "commit" : "base", failed } };
  const why = `${shortSha(commit.sha)}${known ? ", which has passed," : ", the base,"} fails there too`;
  return sandboxAtFault(result, { ...control, cause: "sandbox", failed }, what, why, remedy);
}
