import { secretsIn } from "../../agent/environment.ts";
import { openProject } from "../../repo/repo.ts";
import { loadSettings, settingsPath } from "../../config/settings.ts";
import { openClone } from "../../git/clone.ts";
import { storedSecrets } from "../notices/secrets-file.ts";
import { storePath } from "../../store/store.ts";
import { messageOf } from "../../system/errors.ts";
import { redact } from "../../system/redact.ts";
import { examineAgent } from "./agent.ts";
import { broken, explained, type Finding, notChecked } from "./finding.ts";
import { examineForge, examineLogins, TRY_AGAIN } from "./forge.ts";
import {
  examineGit,
  examineMergiraf,
  examineSandbox,
  examineService,
  examineSettings,
  examineStore,
} from "./machine.ts";
import { examineConfig, examineHook } from "./repository.ts";
import { examineRequired } from "./required.ts";

export interface Line extends Finding {
  name: string;
}

const NO_REPOSITORY = notChecked("Run this inside a git repository.");
const NO_SETTINGS = notChecked("Mend the settings first.");

/** A probe that throws has found something broken, and the others go on. */
function probe<Found>(examine: () => Found | Promise<Found>, fix: string): Promise<Found | Finding> {
  return Promise.try(examine).catch((error: unknown) => explained(error, fix));
}

async function examineProject(): Promise<Record<"forge" | "config" | "statuses", Finding>> {
  const project = await openProject().catch(messageOf);
  if (typeof project === "string") {
    const waiting = notChecked("Mend the remote first.");
    return { forge: explained(project, "Check: git remote -v"), config: waiting, statuses: waiting };
  }
  const [forge, config] = await Promise.all([
    probe(() => examineForge(project), TRY_AGAIN),
    examineConfig(project).catch((error: unknown) => ({
      ...broken(messageOf(error), "Correct the config, and commit it."),
      context: undefined,
    })),
  ]);
  const access = "access" in forge ? forge.access : undefined;
  const statuses = access
    ? await probe(() => examineRequired(project, access, config.context), TRY_AGAIN)
    : notChecked("Connect the forge first.");
  return { forge, config, statuses };
}

/** An error may quote a line of the settings, or what a program printed. */
async function withoutSecrets(name: string, { state, detail, fix }: Finding): Promise<Line> {
  const stored = await Promise.try(storedSecrets).catch(() => ({}));
  const known = [...secretsIn(process.env), ...secretsIn(stored)];
  return { name, state, detail: await redact(detail, known), fix: fix && (await redact(fix, known)) };
}

/** Looks at everything that drover depends on. It changes nothing and calls no model. */
export async function diagnose(): Promise<Line[]> {
  const [loaded, clone] = await Promise.all([loadSettings().catch(messageOf), openClone().catch(() => undefined)]);
  const settings = typeof loaded === "string" ? undefined : loaded;
  const correct = `Correct ${settingsPath()}.`;
  const project = clone && settings && examineProject();
  const skipped = clone ? NO_SETTINGS : NO_REPOSITORY;
  const probes: Record<string, Finding | Promise<Finding | Finding[]>> = {
    git: examineGit(),
    settings: typeof loaded === "string" ? broken(loaded, correct) : probe(examineSettings, correct),
    store: probe(examineStore, `Upgrade drover, or move ${storePath()} away to start afresh.`),
    forge: project?.then(({ forge }) => forge) ?? (settings ? examineLogins(settings) : NO_SETTINGS),
    config: project?.then(({ config }) => config) ?? skipped,
    statuses: project?.then(({ statuses }) => statuses) ?? skipped,
    hook: clone ? probe(() => examineHook(clone), "Run: drover install-hook") : NO_REPOSITORY,
    agent: settings ? probe(() => examineAgent(settings, clone?.worktree), correct) : NO_SETTINGS,
    sandbox: examineSandbox(settings),
    mergiraf: examineMergiraf(),
    service: probe(examineService, "Run: drover service install"),
  };
  const lines = Object.entries(probes).map(async ([name, found]) =>
    Promise.all([await found].flat().map((finding) => withoutSecrets(name, finding))),
  );
  return (await Promise.all(lines)).flat();
}
