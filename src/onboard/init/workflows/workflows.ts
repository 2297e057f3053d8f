import { basename } from "node:path";
import type { Draft, Omission } from "../draft.ts";
import type { RepoFiles } from "../repo-files.ts";
import { isInstall } from "../shell/kinds.ts";
import { mentionsPublishing, startsWithPublishing } from "../shell/publishing.ts";
import { JobReader } from "./jobs.ts";
import type { Machine, Platform } from "./machine.ts";
import { readWorkflow, runsOnBranchPushes, runsOnPulls, type Workflow } from "./schema.ts";
import type { Obstacle } from "./script.ts";

const WORKFLOW_FILE = /^\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$/;

export interface WorkflowOptions {
  platform: Platform;
  machine: Machine;
  /** `owner/name`, if known. */
  repository?: string;
  /** The `where` of each doubt that the user said yes to. */
  accepted: ReadonlySet<string>;
}

function isRelease(path: string, { name }: Workflow): boolean {
  return [basename(path), name ?? ""].some((text) => startsWithPublishing(text) || /^cd(\.|$)/i.test(text));
}

function doubtOf(path: string, workflow: Workflow): Obstacle | undefined {
  if (isRelease(path, workflow) || mentionsPublishing(workflow.name?.replace(/\bpush\b/i, "") ?? "")) {
    return { kind: "publishes", reason: "its workflow's name says so" };
  }
  const privileged = "pull_request_target" in workflow.on && !("pull_request" in workflow.on);
  return privileged ? { kind: "secret", reason: "it runs with the repository's own rights" } : undefined;
}

/** The checks of the pull-request workflows or, when those give none, of the ones that run on pushes to branches. */
export async function fromWorkflows(files: RepoFiles, { platform }: WorkflowOptions): Promise<Draft> {
  const workflows = new Map<string, Workflow>();
  const omissions: Omission[] = [];
  for (const path of files.paths.filter((one) => WORKFLOW_FILE.test(one))) {
    const read = readWorkflow(files, path);
    if (read.ok) workflows.set(path, read.value);
    else omissions.push({ kind: "unreadable", where: basename(path), reason: `it could not be read: ${read.problem}` });
  }

  const reader = new JobReader(files);
  const isUsable = (): boolean => reader.jobs.some(({ tasks }) => tasks.some((task) => !isInstall(task.script)));
  const onPushes = (path: string, one: Workflow): boolean => runsOnBranchPushes(one) && !isRelease(path, one);
  for (const wanted of [(_: string, one: Workflow): boolean => runsOnPulls(one), onPushes]) {
    if (isUsable()) break;
    for (const [path, workflow] of workflows) {
      if (!wanted(path, workflow) || reader.paths.has(path)) continue;
      const scope = { platform, env: {}, matrix: {}, inputs: {} };
      reader.read(workflow, { path, scope, callers: [], needs: [], doubt: doubtOf(path, workflow) });
    }
  }
  omissions.push(...reader.omissions);
  for (const [path, workflow] of workflows) {
    if (reader.paths.has(path)) continue;
    const kind = isRelease(path, workflow) ? "publishes" : "condition";
    omissions.push({ kind, where: basename(path), reason: "it does not run on each pull request" });
  }

  const jobs = reader.jobs
    .filter(({ tasks }) => tasks.length > 0)
    .map(({ id, tasks }) => ({ name: id, needs: [], tasks, tools: {}, services: {}, keep: [], ignore: [] }));
  return { source: "workflows", from: [...reader.paths], jobs, coverage: [], omissions, doubts: [] };
}
