import { remoteForNewBranch } from "../repo/branch.ts";
import { Hosted } from "../repo/hosted.ts";
import type { Project } from "../repo/repo.ts";
import { authorIn } from "../git/author.ts";
import { insertTask } from "../store/tasks.ts";
import { DroverError } from "../system/errors.ts";
import { newId } from "../system/hash.ts";
import { findTask, type Task } from "./task.ts";
import type { TaskFacts } from "./task-schema.ts";
import { enabledRepos, type WorkflowName } from "./workflows.ts";

const MOST_CHARACTERS = 100_000;

export function checkedText(text: string, what: string): string {
  if (!text.trim()) throw new DroverError(`${what} is empty.`);
  if (text.length > MOST_CHARACTERS) throw new DroverError(`${what} has over ${MOST_CHARACTERS} characters.`);
  return text.trim();
}

export interface NewTask {
  request?: string;
  issue?: number;
  workflow?: WorkflowName;
  base?: string;
}

export async function describeTask(project: Project, wanted: NewTask): Promise<TaskFacts> {
  const enabled = enabledRepos()[project.scope.repo]?.workflows ?? [];
  const workflow = wanted.workflow ?? enabled.at(-1);
  if (!workflow || !enabled.includes(workflow)) {
    throw new DroverError(
      `This repository has not opted in. Run "drover task enable${wanted.workflow ? ` ${wanted.workflow}` : ""}" first.`,
    );
  }
  const { forge, mirror } = await Hosted.of(project);
  const progress = await forge.progress();
  // Throws for a branch that does not exist, on which a task could never start.
  if (wanted.base !== undefined) await progress.rules(wanted.base);
  const issue = wanted.issue === undefined ? undefined : await progress.issue(wanted.issue);
  const request = checkedText([issue?.title, issue?.body, wanted.request].filter(Boolean).join("\n\n"), "The task");
  const words =
    request
      .normalize("NFKD")
      .toLowerCase()
      .replace(/\p{M}/gu, "")
      .match(/[a-z0-9]+/g) ?? [];
  const slug = [...words.slice(0, 4).map((word) => word.slice(0, 12)), newId().slice(-4)].join("-");
  const { owner, name } = (await remoteForNewBranch(project)).address;
  const clone = project.clone.worktree ?? project.clone.commonDir;
  const place = {
    repo: project.scope.repo,
    address: forge.address,
    headRepo: { owner, name },
    clone,
    email: (await authorIn(clone, mirror.clone))?.email,
  };
  return {
    ...place,
    workflow,
    request,
    issue: wanted.issue,
    slug,
    base: wanted.base ?? (await progress.defaultBranch()),
  };
}

export function createTask(facts: TaskFacts): Task {
  return findTask(insertTask(facts));
}
