import { basename } from "node:path";
import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { isInstall, isRoutine } from "../../../scripts/shell/kinds.ts";
import type { Draft, Omission } from "../draft.ts";
import { mentionsPublishing, startsWithPublishing } from "../harm/publishing.ts";
import { JobReader } from "./jobs.ts";
import { containerEngine, type LocalMachine, type Platform } from "./machine.ts";
import { dropNoise } from "./noise.ts";
import { prune } from "./prune.ts";
import { Reading } from "./reading.ts";
import type { Obstacle } from "./report.ts";
import { type Event, readWorkflow, type Workflow } from "./schema.ts";
import { JobServices } from "./services.ts";
import { baseBranchOf, pathFilterOf, pullEvent, pushEvent, runsOnEveryBranch } from "./triggers.ts";

const WORKFLOW_FILE = /^\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$/;

export interface WorkflowOptions {
  platform: Platform;
  machine: LocalMachine;
  /** `owner/name`, if known. */
  repository?: string;
  /** The web address of its forge: `null` for one that is not known, and nothing with no remote to go by. */
  server?: string | null;
  /** The `where` of each doubt that the user said yes to. */
  accepted: ReadonlySet<string>;
}

function isRelease(path: string, { name }: Workflow): boolean {
  // `push.yml` is named for its trigger, and `push-image.yml` for what it does.
  const names = [basename(path), name ?? ""].map((text) =>
    text.replace(/^push(?=\.|$|[ _-](and|or|ci|pr|pull)\b)/i, "on"),
  );
  return names.some((text) => startsWithPublishing(text) || /^cd(\.|$)/i.test(text));
}

const isPrivileged = ({ on }: Workflow): boolean => "pull_request_target" in on && !("pull_request" in on);

function doubtOf(path: string, workflow: Workflow): Obstacle | undefined {
  if (isRelease(path, workflow) || mentionsPublishing(workflow.name?.replace(/\bpush\b/i, "") ?? "")) {
    return { kind: "publishes", reason: "its workflow's name says that it may publish", unsure: true };
  }
  return isPrivileged(workflow)
    ? { kind: "secret", reason: "it runs with the repository's own rights", unsure: true }
    : undefined;
}

/** The jobs of the workflows whose results show on a pull request or, when those give none, of those for pushes. */
export async function fromWorkflows(files: RepoFiles, { accepted, ...known }: WorkflowOptions): Promise<Draft> {
  const workflows = new Map<string, Workflow>();
  const omissions: Omission[] = [];
  const unreadable: Draft["coverage"] = [];
  for (const path of files.paths.filter((one) => WORKFLOW_FILE.test(one))) {
    const read = readWorkflow(files, path);
    if (read.ok) workflows.set(path, read.value);
    else {
      const [where, reason] = [basename(path), `it could not be read: ${read.problem}`];
      omissions.push({ kind: "unreadable", where, reason });
      unreadable.push({
        workflow: where,
        job: "*",
        state: "not",
        reasons: [reason],
        onLinuxPulls: false,
        losesTests: /test/.test(files.text(path)),
      });
    }
  }

  const reading = new Reading(files, accepted);
  const reader = new JobReader(reading, new JobServices(files, containerEngine(known.machine) ?? ""));
  const readAll = (eventOf: (path: string, workflow: Workflow) => Event | undefined): void => {
    for (const [path, workflow] of workflows) {
      const event = !reader.paths.has(path) && eventOf(path, workflow);
      if (!event) continue;
      const filter = pathFilterOf(files, event);
      const run = { platform: known.platform, env: {}, matrix: {}, inputs: {} };
      const isPushed = runsOnEveryBranch(workflow) || !pullEvent(workflow);
      reader.read(workflow, {
        ...filter,
        path,
        scope: {
          ...known,
          server: known.server === undefined && path.startsWith(".github/") ? "https://github.com" : known.server,
          baseBranch: baseBranchOf(workflow, event),
          ...run,
          others: isPushed ? [{ ...run, onPush: true }] : [],
          steps: new Map(),
          needs: new Map(),
        },
        callers: [],
        needs: [],
        isPrivileged: isPrivileged(workflow),
        doubt: doubtOf(path, workflow),
        guards: filter.guard ? [filter.guard] : [],
      });
    }
  };
  const isUsable = (): boolean =>
    reader.reports.some(({ jobs }) =>
      jobs.some(({ tasks }) => tasks.some((task) => !isInstall(task.script) && !reading.probes.has(task))),
    );
  const onPushes = (path: string, workflow: Workflow): Event | undefined =>
    isRelease(path, workflow) ? undefined : pushEvent(workflow);
  const checksEveryPush = (workflow: Workflow): boolean =>
    runsOnEveryBranch(workflow) &&
    Object.values(workflow.jobs).some(({ steps }) => steps.some(({ run = "" }) => run.split("\n").some(isRoutine)));

  readAll((_, workflow) => pullEvent(workflow));
  if (isUsable()) readAll((path, workflow) => (checksEveryPush(workflow) ? onPushes(path, workflow) : undefined));
  else readAll(onPushes);

  const reports = reader.reports.filter((report) => !report.isReplaced);
  reading.link(reports.flatMap((report) => report.jobs));
  for (const job of reports.flatMap((report) => report.jobs)) dropNoise(files, job);
  prune(files, reports);
  reading.dropUnusedUploads(reports.flatMap((report) => report.jobs));
  omissions.push(...reader.omissions);
  for (const report of reports)
    omissions.push(...report.omissions.filter(({ carried }) => !carried || report.jobs.length > 0));
  for (const [path, workflow] of workflows) {
    if (reader.paths.has(path)) continue;
    const kind = isRelease(path, workflow) ? "publishes" : "condition";
    omissions.push({ kind, where: basename(path), reason: "it does not run on each pull request" });
  }
  return {
    source: "workflows",
    jobs: reports.flatMap((report) => report.jobs),
    coverage: [...reports.map((report) => report.coverage), ...unreadable],
    omissions,
    doubts: reports.flatMap((report) => report.doubts),
  };
}
