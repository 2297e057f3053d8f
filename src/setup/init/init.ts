import { lstatSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { MOST_CHECKS } from "../../check/config/schema.ts";
import { mayBeCode, namesScriptVariable, withPieces } from "../../check/config/split.ts";
import { piecesOf } from "../../check/config/steps.ts";
import { planFromToml } from "../../check/config/toml.ts";
import { CONFIG_FILES, TOML_CONFIG_FILE } from "../../config/names.ts";
import { RepoFiles } from "../../scripts/repo-files.ts";
import { commandOf } from "../../scripts/split/order.ts";
import { shellText } from "../../scripts/split/shell-text.ts";
import { readText } from "../../system/files.ts";
import { oneLine, someOf } from "../../system/text.ts";
import type { Doubt, Draft, DraftJob } from "./draft.ts";
import { type Completed, coversTests, withFallback } from "./fallback.ts";
import { mergeInstalls, withEnvironment } from "./installs.ts";
import { type Lack, lackingIn } from "./lacking.ts";
import { inspectMachine, type LocalMachine, type Platform } from "./workflows/machine.ts";
import { fromWorkflows, type WorkflowOptions } from "./workflows/workflows.ts";
import { configOf } from "./write/config.ts";
import { renderConfig } from "./write/render.ts";
import { styleOf } from "./write/style.ts";

export interface ProposeOptions {
  platform: Platform;
  machine?: LocalMachine;
  /** `owner/name` on its forge. */
  repository?: string;
  server?: WorkflowOptions["server"];
  /** Whether to keep a step that may not be harmless. Without it, none is kept. */
  ask?: (doubt: Doubt) => Promise<boolean>;
}

export interface Proposal extends Completed {
  /** The workflow files or manifests that the checks came from. */
  from: string[];
  /** The config; there is none when no check was found. */
  text?: string;
  /** What `drover check` would run. */
  checks: { name: string; job: string; needs: string[]; after: string[] }[];
  coversTests: boolean;
  /** Other CI services' files, which are not read. */
  unread: string[];
  /** Programs that the checks start and that are not on the PATH. */
  missing: string[];
  /** Set where there is a config already. */
  lacking?: Lack[];
}

const OTHER_CI =
  /^(\.(gitlab-ci|travis|drone|cirrus|woodpecker|build)\.(ya?ml|star|jsonnet)|\.?(appveyor|azure-pipelines|bitbucket-pipelines|cloudbuild|buildspec|codemagic|bitrise)\.ya?ml|Jenkinsfile|\.(circleci|woodpecker|buildkite|semaphore|teamcity|azure-pipelines|builds|tekton)(?=\/))/;

/** A new config would take the place of a local-check one, so that counts too. */
export function existingConfig(root: string): string | undefined {
  return CONFIG_FILES.find((name) => lstatSync(join(root, name), { throwIfNoEntry: false }));
}

/** Accepting one doubt can bring up another, so the workflows are read again until none is new. */
async function readWorkflows(
  files: RepoFiles,
  { ask, platform, repository, server, ...given }: ProposeOptions,
): Promise<Draft> {
  const machine = given.machine ?? (await inspectMachine());
  const [asked, accepted] = [new Set<string>(), new Set<string>()];
  for (;;) {
    const draft = await fromWorkflows(files, { platform, machine, repository, server, accepted });
    const before = accepted.size;
    for (const doubt of draft.doubts) {
      if (!asked.has(doubt.where) && (await ask?.(doubt))) accepted.add(doubt.where);
      asked.add(doubt.where);
    }
    if (accepted.size === before) return draft;
  }
}

function missingPrograms(jobs: DraftJob[]): string[] {
  const programs = jobs.flatMap(({ tasks }) => {
    // What comes after an install may have been put there by it.
    const [first] = tasks.map((task) => /^[a-z][\w+-]*(?= )/.exec(shellText(task))?.[0]);
    return [first, ...tasks.filter(({ env }) => !env.VIRTUAL_ENV).map(({ argv }) => argv[0])];
  });
  const isMissing = (program: string): boolean =>
    !/^(if|for|while|case|cd|set|export|source)$|[/$]/.test(program) &&
    !Bun.which(program) &&
    !(/^(pnpm|yarn)$/.test(program) && Bun.which("corepack"));
  return [...new Set(programs)].filter((program) => program !== undefined).filter(isMissing);
}

/** A job goes when another does the same, or begins with the same and goes on. */
function withoutTwins(jobs: DraftJob[]): DraftJob[] {
  const identities = jobs.map(({ tasks, tools, services, ignore, needs: given }) => {
    const setting = JSON.stringify([tools, services, ignore, given.map(({ name }) => name)]);
    return `${[setting, ...tasks.map(commandOf)].join("\n")}\n`;
  });
  return jobs.filter((job, at) => {
    const own = identities[at] ?? "";
    const isCovered = identities.some((other, index) => (other === own ? index < at : other.startsWith(own)));
    return !isCovered || jobs.some((other) => other.needs.some(({ name }) => name === job.name));
  });
}

/** Jobs that a config has no room for are left out. */
function thatFit(jobs: DraftJob[]): DraftJob[] {
  if (jobs.flatMap(({ tasks }) => mergeInstalls(tasks)).length <= MOST_CHECKS) return jobs;
  const last = jobs.findLast((job) => !jobs.some(({ needs }) => needs.some(({ name }) => name === job.name)));
  return thatFit(jobs.filter((job) => job !== (last ?? jobs.at(-1))));
}

/** As a run would have them, once these files are committed. */
async function checksIn(files: RepoFiles, text: string): Promise<Proposal["checks"]> {
  const plan = await planFromToml(text);
  const readsScriptVariables = files.paths.some((path) => mayBeCode(path) && namesScriptVariable(files.text(path)));
  const pieces = piecesOf(files, plan, readsScriptVariables);
  const { checks } = withPieces(plan, pieces);
  const namesAt = (places: number[] = []): string[] => places.flatMap((at) => checks[at]?.name ?? []);
  return checks.map(({ name, job, index }) => {
    const { needs, after } = pieces[index] ?? {};
    return { name, job, needs: namesAt(needs), after: namesAt(after) };
  });
}

function notesOn({ from, coverage, omissions, unread, coversTests }: Omit<Proposal, "missing" | "checks">): string[] {
  const onPulls = coverage.filter(({ onLinuxPulls }) => onLinuxPulls);
  const jobsIn = (state: string): string[] =>
    (onPulls.length > 0 ? onPulls : coverage)
      .filter((one) => one.state === state && !one.checksNothing)
      .map(({ job }) => job);
  const gaps = {
    "these CI jobs": jobsIn("not"),
    "some steps of": jobsIn("partly"),
    "what is in": unread,
    "left out": coverage.length === 0 ? omissions.map(({ where }) => where.replaceAll("›", ">")) : [],
  };
  const lines = [
    ...(coversTests ? [] : ["- the tests: no check here runs any"]),
    ...Object.entries(gaps).flatMap(([what, names]) =>
      names.length > 0 ? `- ${what}: ${someOf([...new Set(names)])}` : [],
    ),
    ...(coverage.length > 0 ? ["- other platforms, tool versions and events"] : []),
  ];
  return [
    `What \`drover check\` runs. Written by \`drover init\` from ${someOf(from.map((path) => basename(path)))}.`,
    ...(lines.length > 0 ? ["A green status does not cover:", ...lines] : []),
  ].map((line) => oneLine(line));
}

/** Works out a config from the repository's files, and runs none of them. */
export async function propose(root: string, options: ProposeOptions): Promise<Proposal> {
  const files = await RepoFiles.open(root);
  const draft = await withFallback(files, await readWorkflows(files, options));
  const jobs = withoutTwins(draft.jobs.filter(({ tasks }) => tasks.length > 0)).map((job) =>
    withEnvironment(files, job),
  );
  const kept = thatFit(jobs);
  for (const { name } of jobs.filter((job) => !kept.includes(job))) {
    const reason = `a config holds at most ${MOST_CHECKS} checks`;
    draft.omissions.push({ kind: "unsuitable", where: name, reason });
    for (const one of draft.coverage.filter(({ job, state }) => name.includes(job) && state !== "not")) {
      Object.assign(one, { state: "partly", reasons: [...one.reasons, reason] });
    }
  }

  const existing = existingConfig(root);
  const carried = withoutTwins(draft.jobs.filter(({ name }) => !draft.detected.includes(name)));
  const facts = {
    ...draft,
    from: [...new Set(kept.map(({ from }) => from))],
    coversTests: coversTests(files, kept),
    unread: [...new Set(files.paths.flatMap((path) => OTHER_CI.exec(path)?.[0] ?? []))],
    lacking: existing ? lackingIn(existing, readText(join(root, existing)) ?? "", carried) : undefined,
  };
  const fromCi = new Set(kept.map(({ name }) => name).filter((name) => !draft.detected.includes(name)));
  const text =
    kept.length > 0 ? renderConfig(configOf(files, kept, fromCi), notesOn(facts), styleOf(files)) : undefined;
  const checks = text ? await checksIn(files, text) : [];
  return { ...facts, text, checks, missing: missingPrograms(kept) };
}

export function writeConfig(root: string, text: string): void {
  writeFileSync(join(root, TOML_CONFIG_FILE), text, { flag: "wx" });
}
