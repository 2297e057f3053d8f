import { redact } from "../../config/mask.ts";
import { loadSettings, type Settings, settingsPath } from "../../config/settings.ts";
import { openClone } from "../../git/clone.ts";
import { openRepo } from "../../repo/repo.ts";
import type { Store } from "../../store/store.ts";
import { messageOf, SEE_DOCTOR } from "../../system/errors.ts";
import { examineAgent } from "./agent.ts";
import { broken, type Diagnosis, explained, notChecked } from "./finding.ts";
import { examineForge, examineLogins, TRY_AGAIN } from "./forge.ts";
import { examineGit, examineMergiraf, examineSandbox, examineService, examineSettings } from "./machine.ts";
import { examinePool } from "./pool.ts";
import { examineConfig, examineHook, examineInstall } from "./repository.ts";
import { examineRequired } from "./required.ts";
import { examineStore } from "./store.ts";
import { examineSweep } from "./sweep.ts";

export interface ReportLine extends Diagnosis {
  name: string;
}

const NO_REPOSITORY = notChecked("Run this inside a git repository.");
const NO_SETTINGS = notChecked("Mend the settings first.");

/** A probe that throws has found something broken, and the others go on. */
function probe<Found>(examine: () => Found | Promise<Found>, fix: string): Promise<Found | Diagnosis> {
  return Promise.try(examine).catch((error: unknown) => explained(error, fix));
}

async function examineRepo(
  store: Store,
  settings: Settings,
  cwd: string,
): Promise<Record<"forge" | "config" | "statuses" | "install", Diagnosis> & { sweep?: Diagnosis[] }> {
  const repo = await openRepo(store, cwd).catch(messageOf);
  if (typeof repo === "string") {
    const waiting = notChecked("Mend the remote first.");
    return { forge: explained(repo, "Check: git remote -v"), config: waiting, statuses: waiting, install: waiting };
  }
  const [forge, sweep, config] = await Promise.all([
    probe(() => examineForge(repo), TRY_AGAIN),
    examineSweep(repo, settings),
    examineConfig(repo).catch((error: unknown) => ({
      ...broken(messageOf(error), "Correct the config, and commit it."),
      context: undefined,
    })),
  ]);
  const install = config.context
    ? probe(() => examineInstall(repo), TRY_AGAIN)
    : notChecked("It needs a config that loads.");
  const access = "access" in forge ? forge.access : undefined;
  const statuses = access
    ? await probe(() => examineRequired(repo, access, config.context), TRY_AGAIN)
    : notChecked("Connect the forge first.");
  return { forge, sweep, config, statuses, install: await install };
}

/** The store's own line has the remedy. */
function unlessStoreIsCause(finding: Diagnosis): Diagnosis {
  return `${finding.detail} ${finding.fix}`.includes(SEE_DOCTOR) ? notChecked("Mend the store first.") : finding;
}

/** An error may quote a line of the settings, or what a program printed. */
async function withoutSecrets(name: string, { state, detail, fix }: Diagnosis): Promise<ReportLine> {
  return { name, state, detail: await redact(detail, []), fix: fix && (await redact(fix, [])) };
}

export async function diagnose(store: Store, cwd: string): Promise<ReportLine[]> {
  const [loaded, clone] = await Promise.all([loadSettings().catch(messageOf), openClone(cwd).catch(() => undefined)]);
  const settings = typeof loaded === "string" ? undefined : loaded;
  const correct = `Correct ${settingsPath()}.`;
  const repo = clone && settings && examineRepo(store, settings, cwd);
  const pool = settings?.pool;
  const skipped = clone ? NO_SETTINGS : NO_REPOSITORY;
  const probes: Record<string, Diagnosis | Promise<Diagnosis | Diagnosis[]>> = {
    git: examineGit(),
    settings: typeof loaded === "string" ? broken(loaded, correct) : probe(examineSettings, correct),
    store: probe(() => examineStore(store), `Upgrade drover, or move ${store.path} away to start afresh.`),
    forge: repo?.then(({ forge }) => forge) ?? (settings ? examineLogins(settings) : NO_SETTINGS),
    sweep: Promise.resolve(repo).then((found) => found?.sweep ?? []),
    config: repo?.then(({ config }) => config) ?? skipped,
    statuses: repo?.then(({ statuses }) => statuses) ?? skipped,
    hook: clone ? probe(() => examineHook(clone), "Run: drover install-hook") : NO_REPOSITORY,
    agent: settings ? probe(() => examineAgent(store, settings, clone?.worktree), correct) : NO_SETTINGS,
    sandbox: examineSandbox(settings),
    install: repo?.then(({ install }) => install) ?? skipped,
    mergiraf: examineMergiraf(),
    service: probe(() => examineService(store), "Run: drover service install"),
    ...(pool && { pool: probe(() => examinePool(pool), correct) }),
  };
  const lines = Object.entries(probes).map(async ([name, found]) =>
    Promise.all([await found].flat().map((finding) => withoutSecrets(name, unlessStoreIsCause(finding)))),
  );
  return (await Promise.all(lines)).flat();
}
