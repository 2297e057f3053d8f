// Before a failure in the sandbox is blamed on a commit, the same checks run there on one that should pass.

import type { PlannedCheck } from "../check/config/plan.ts";
import { installsPackages } from "../check/reuse/installs.ts";
import { isGreen } from "../check/schedule.ts";
import type { RunResult } from "../config/api.ts";
import { type Commit, resolveCommit } from "../git/clone.ts";
import type { Repo } from "../repo/repo.ts";
import { grantsDigest } from "../run/grants.ts";
import { lastLines, logDirOf, logSections } from "../run/logs.ts";
import { failedIn, resultOf } from "../run/result.ts";
import { latestRuns } from "../store/runs.ts";
import { digest } from "../system/hash.ts";
import { shortSha, someOf } from "../system/text.ts";
import { MINUTE_MS } from "../system/time.ts";
import { generalRemedy, lacksLogin, loginRemedy, remedyFor, type Symptoms, unsetIn, withheldNames } from "./remedy.ts";
import type { Tried } from "./validate.ts";

/** A sandboxed run that has failed. */
export interface Suspect extends Tried {
  repo: Repo;
  commit: Commit;
  base: Commit;
  /** It ran a test command, of which no stored result says anything. */
  ownChecks?: unknown;
  /** It ran without the grants, so a control that passed with them shows nothing. */
  isStrangers?: boolean;
  /** The runs in which an install had the login, and failed. */
  failedLogins: string[];
  /** Its checks, by name. */
  planned: Map<string, PlannedCheck>;
  /** Runs these of a commit's checks afresh, in the same sandbox. With `ownInstalls`, it installs afresh too. */
  tryOn(commit: Commit, names: string[] | undefined, ownInstalls: boolean): Promise<Tried>;
}

type Control = NonNullable<RunResult["control"]>;

const MOST_COMMITS = 200;
const PASS_COUNTS_MS = 60 * MINUTE_MS;
const LOG_LINES = 200;

function greenIn({ checks }: RunResult): string[] {
  return checks.filter(isGreen).map(({ name }) => name);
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
    const result = known.get(sha);
    return result?.state === "success" && names.every((name) => greenIn(result).includes(name));
  };
  const nearest = await repo.clone.git.run(["rev-list", `-${MOST_COMMITS}`, "--topo-order", commit.sha, base.sha]);
  const sha = nearest.split("\n").find(passes);
  return sha === undefined ? undefined : resolveCommit(repo.clone, sha);
}

function isInstallNamed({ planned }: Suspect, name: string): boolean {
  const check = planned.get(name);
  return check !== undefined && installsPackages(check);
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
  return { text: await failureLogs(tried, names), install: names.some((name) => isInstallNamed(suspect, name)) };
}

/** Those of the withheld variables that the commit's files name. */
async function mentionedIn(repo: Repo, { sha }: Commit): Promise<string[]> {
  const names = withheldNames(repo).filter((name) => /^[A-Z]/.test(name));
  if (names.length === 0) return [];
  const search = ["grep", "-h", "-o", "-I", "-w", "-F", ...names.flatMap((name) => ["-e", name]), sha];
  const { stdout } = await repo.clone.git.attempt([...search, "--", ":!*.md", ":!.github", ":!.gitea"]);
  return [...new Set(stdout.split("\n").filter(Boolean))];
}

/** Whose fault a failure is. The sandbox's comes with the evidence and the remedy. */
type Blame = Pick<Control, "failed"> &
  ({ cause: "commit" | "base" | "unclear" } | { cause: "sandbox"; problem: string });

const THE_COMMIT: Blame = { cause: "commit", failed: [] };

/** What the commit's own log shows beyond doubt, whatever a control would do: it may need more than any commit before it. */
function plainFromLog({ repo, failedLogins }: Suspect, own: Symptoms): Blame | undefined {
  if (own.install && lacksLogin(own.text)) {
    const [runId] = failedLogins;
    const remedy = runId ? `The install failed with yours too; its log is in ${logDirOf(runId)}.` : loginRemedy(repo);
    const problem = `The registry asks for a login. ${remedy}`;
    return { cause: "sandbox", failed: [], problem };
  }
  const withheld = withheldNames(repo);
  const unset = unsetIn(own.text).filter((name) => withheld.includes(name));
  return unset.length > 0 ? askedByCommit(remedyFor(repo, { text: unset.join(" "), install: false })) : undefined;
}

function askedByCommit(remedy: string | undefined): Blame | undefined {
  const problem = `The commit's own log asks for something that the sandbox withholds. If you trust it with that: ${remedy}`;
  return remedy === undefined ? undefined : { cause: "sandbox", failed: [], problem };
}

function failsOutside({ repo, base, ownChecks }: Suspect, names: string[]): boolean {
  const outside = ownChecks ? undefined : verdicts(repo).get(base.sha);
  return (
    names.length > 0 &&
    outside !== undefined &&
    !outside.control &&
    names.every((name) => failedIn(outside).includes(name))
  );
}

/** Where a check before them fails, as another lockfile's install may, their own failure shows nothing. */
function failsAlike(result: RunResult, other: RunResult): boolean {
  const [names, failed] = [failedIn(result), failedIn(other)];
  if (names.length > 0) return failed.length > 0 && failed.every((name) => names.includes(name));
  return other.state === "failure" && other.description === result.description && !other.problem === !result.problem;
}

/** For a control that has failed in the same way. With no pass on record, only its log can tell the sandbox from the base. */
async function blameShared(suspect: Suspect, own: Symptoms, tried: Tried, known: Commit | undefined): Promise<Blame> {
  const { repo } = suspect;
  const failed = failedIn(tried.result);
  const symptoms = await symptomsOf(tried, failed, suspect);
  // A control's install has no login. The commit's did not get as far as needing one.
  if (symptoms.install && lacksLogin(symptoms.text) && !lacksLogin(own.text)) return THE_COMMIT;
  const remedy = known
    ? (remedyFor(repo, symptoms) ?? generalRemedy(repo, await mentionedIn(repo, known)))
    : remedyFor(repo, symptoms);
  if (!remedy) return { cause: failed.length < failedIn(suspect.result).length ? "commit" : "unclear", failed };
  const why = `${shortSha(tried.result.sha)}, ${known ? "which has passed" : "the base"}, fails there too.`;
  return { cause: "sandbox", failed, problem: `${why} ${remedy}` };
}

/**
 * The result with its cause. `again` says that the fault lay with an install from outside the sandbox, which has been
 * replaced, so that the commit deserves another run.
 */
export async function withControl(suspect: Suspect, mayRunAgain: boolean): Promise<RunResult | "again"> {
  const { repo, base, result } = suspect;
  const names = failedIn(result);
  const known = suspect.ownChecks ? undefined : await knownToPass(suspect, names);
  const commit = known ?? base;
  const grants = grantsDigest(repo);
  const blamed = (blame: Blame): RunResult => {
    const control = { sha: commit.sha, cause: blame.cause, failed: blame.failed, grants };
    if (blame.cause !== "sandbox") return { ...result, control };
    const description = `${someOf(names) || "The config"} failed because of drover's sandbox`;
    return { ...result, state: "error", description, problem: blame.problem, control };
  };

  const own = await symptomsOf(suspect, names, suspect);
  const plain = plainFromLog(suspect, own);
  if (plain) return blamed(plain);
  if (!known && failsOutside(suspect, names)) return blamed({ cause: "base", failed: names });
  const kind = suspect.isStrangers ? "stranger's control" : "control";
  const passKey = digest(kind, repo.id, commit.sha, names, result.problem, suspect.ownChecks, grants);
  const passedAt = repo.store.memos.get<number>(passKey);
  if (passedAt !== undefined && Math.abs(Date.now() - passedAt) < PASS_COUNTS_MS) return blamed(THE_COMMIT);

  // A config or a setup that fails does so before any check.
  const wanted = names.length > 0 || result.problem ? names : undefined;
  const tried = commit.sha === result.sha ? suspect : await suspect.tryOn(commit, wanted, false);
  // With no control, nothing shows that the commit is at fault.
  if (tried.result.state === "error")
    return { ...tried.result, sha: result.sha, context: result.context, checks: result.checks };
  if (names.length > 0 && names.every((name) => greenIn(tried.result).includes(name))) {
    repo.store.memos.set(passKey, Date.now());
    return blamed(THE_COMMIT);
  }
  // A check is new, or could not run there.
  if (!failsAlike(result, tried.result)) return blamed(askedByCommit(remedyFor(repo, own)) ?? THE_COMMIT);

  // An install can leave part of itself in the user's home, as a browser's download does.
  const mayHaveFlowed = tried.result.checks.some(
    ({ name, outcome }) => outcome === "reused" && isInstallNamed(suspect, name),
  );
  if (mayRunAgain && mayHaveFlowed && (await suspect.tryOn(commit, wanted, true)).result.state === "success")
    return "again";
  return blamed(await blameShared(suspect, own, tried, known));
}
