// Validates a commit that the user did not ask about: in the sandbox, and for an hour at most.

import type { PlannedCheck } from "../check/config/plan.ts";
import { installsPackages } from "../check/reuse/installs.ts";
import type { CheckEvent } from "../check/schedule.ts";
import type { Commit } from "../git/clone.ts";
import type { Repo } from "../repo/repo.ts";
import { agentsSandbox, loginSandbox, type Sandbox, sandboxFor } from "../run/confinement.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { type Suspect, withControl } from "./control.ts";
import { installSources, trustedCommits } from "./install-sources.ts";
import { timeLimit } from "./time-limit.ts";
import { type Tried, type ValidateOptions, type Validation, validate } from "./validate.ts";

const LIMIT_MS = 3_600_000;

/** Shows whoever is watching the checks as they run. */
export interface CheckDisplay {
  emit(event: CheckEvent): void;
  end(): void;
}

type Options = {
  display?: CheckDisplay;
  interrupt: Interrupt;
  /** The branch that the commit is for. Without it there is no control, and no install with a login. */
  base?: Commit;
  /** Nobody with write access pushed it. It and its control each get a `strangersSandbox`, and no install of the user's. */
  isStrangers?: boolean;
} & Partial<Omit<ValidateOptions, "emit" | "sandbox" | "flow" | "onPlan" | "explain">>;

/** A sweep shows its checks to nobody, so nobody waits for them. */
function withPriority(options: Options): Options {
  return { background: !options.display, ...options };
}

function usual(
  { interrupt, background, sends, isVouchedFor }: Pick<Options, "interrupt" | "background" | "sends" | "isVouchedFor">,
  sandbox: Sandbox | undefined,
  display?: CheckDisplay,
): ValidateOptions {
  const limit = timeLimit(LIMIT_MS);
  return {
    background,
    sends,
    isVouchedFor,
    isUnattended: true,
    keepGoing: true,
    force: false,
    emit(event) {
      limit.emit(event);
      display?.emit(event);
    },
    interrupt: { ...interrupt, stop: AbortSignal.any([interrupt.stop, limit.signal]) },
    sandbox,
  };
}

/** Runs a commit's installs and nothing that comes after them. */
export function installIn(
  sandbox: Sandbox,
  repo: Repo,
  commit: Commit,
  { interrupt, ...more }: Pick<ValidateOptions, "interrupt"> & Partial<ValidateOptions>,
): Promise<Validation> {
  const flow = { offers: sandbox.use === "login", sources: [] };
  return validate(repo, commit, {
    ...usual({ interrupt }, sandbox),
    config: { from: commit },
    only: installsPackages,
    flow,
    ...more,
  });
}

function flowFor(
  repo: Repo,
  commit: Commit,
  sandbox: Sandbox,
  { base, interrupt, background }: Options,
  failedLogins: string[] = [],
): ValidateOptions["flow"] {
  if (sandbox.isThrowaway) return undefined;
  let asked: Promise<Commit[]> | undefined;
  const trusted = (): Promise<Commit[]> => (asked ??= base ? trustedCommits(repo, commit, base) : Promise.resolve([]));
  const install = async (one: Commit): Promise<void> => {
    const { runId, result } = await installIn(loginSandbox(repo), repo, one, { interrupt, background });
    if (result.checks.some(({ outcome }) => outcome === "failed")) failedLogins.push(runId);
  };
  return { offers: false, sources: installSources(repo, sandbox, trusted, install) };
}

async function throwawayFor(repo: Repo, { isStrangers }: Options): Promise<(Sandbox & Disposable) | undefined> {
  return isStrangers ? (await import("../run/strangers-sandbox.ts")).strangersSandbox(repo) : undefined;
}

function controlRunner(
  repo: Repo,
  suspects: Sandbox | undefined,
  options: Options,
  ownChecks: Options["config"],
): Suspect["tryOn"] {
  return async (commit, names, ownInstalls) => {
    using throwaway = await throwawayFor(repo, options);
    const sandbox = throwaway ?? suspects;
    const isNamed = ({ name }: PlannedCheck): boolean => names?.includes(name) ?? true;
    return await validate(repo, commit, {
      ...usual(options, sandbox),
      config: ownChecks ?? { from: commit },
      only: isNamed,
      force: (check) => (installsPackages(check) && (ownInstalls || !names) ? ownInstalls : isNamed(check)),
      flow: sandbox && flowFor(repo, commit, sandbox, options),
    });
  };
}

/** Runs these checks afresh, as a trial that gives the commit no result. */
export function tryUnattended(repo: Repo, commit: Commit, names: string[], options: Options): Promise<Tried> {
  return controlRunner(repo, sandboxFor(repo), withPriority(options), options.config)(commit, names, false);
}

async function validateConfined(repo: Repo, commit: Commit, options: Options): Promise<Validation> {
  const { interrupt, base, display, isStrangers, ...given } = options;
  const { config, workspace } = given;
  using throwaway = await throwawayFor(repo, options);
  const sandbox = throwaway ?? (workspace ? agentsSandbox(repo) : sandboxFor(repo));
  const all = { ...usual(options, sandbox, display), keepGoing: false, ...given };
  if (!sandbox) return validate(repo, commit, all);

  const failedLogins: string[] = [];
  const planned = new Map<string, PlannedCheck>();
  const ownChecks = config && !("from" in config) ? config : undefined;
  const tryOn = controlRunner(repo, sandbox, options, ownChecks);
  return await validate(repo, commit, {
    ...all,
    flow: flowFor(repo, commit, sandbox, options, failedLogins),
    onPlan: ({ checks }) => {
      for (const check of checks) planned.set(check.name, check);
    },
    explain:
      base && !workspace
        ? (tried, mayRunAgain) =>
            withControl(
              { ...tried, repo, commit, base, ownChecks, isStrangers, planned, failedLogins, tryOn },
              mayRunAgain,
            )
        : undefined,
  });
}

export function validateUnattended(repo: Repo, commit: Commit, options: Options): Promise<Validation> {
  return validateConfined(repo, commit, withPriority(options)).finally(() => options.display?.end());
}
