import { mask } from "../config/mask.ts";
import { authorIn } from "../git/author.ts";
import { remoteForNewBranch } from "../repo/branch.ts";
import { HostedRepo } from "../repo/hosted.ts";
import type { Repo } from "../repo/repo.ts";
import type { Store } from "../store/store.ts";
import { insertTask } from "../store/tasks.ts";
import { DroverError } from "../system/errors.ts";
import { newId } from "../system/hash.ts";
import { findTask, type Task } from "./task.ts";
import type { StoredTask } from "./task-schema.ts";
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

export async function describeTask(repo: Repo, wanted: NewTask): Promise<StoredTask> {
  const enabled = enabledRepos(repo.store)[repo.id]?.workflows ?? [];
  const workflow = wanted.workflow ?? enabled.at(-1);
  if (!workflow || !enabled.includes(workflow)) {
    throw new DroverError(
      `This repository has not opted in. Run "drover task enable${wanted.workflow ? ` ${wanted.workflow}` : ""}" first.`,
    );
  }
  const { forge, mirror } = await HostedRepo.of(repo);
  // Throws for a branch that does not exist, on which a task could never start.
  if (wanted.base !== undefined) await forge.rules(wanted.base);
  const issue = wanted.issue === undefined ? undefined : await forge.issue(wanted.issue);
  const request = checkedText([issue?.title, issue?.body, wanted.request].filter(Boolean).join("\n\n"), "The task");
  const words =
    mask(request)
      .normalize("NFKD")
      .toLowerCase()
      .replace(/\p{M}/gu, "")
      .match(/[a-z0-9]+/g) ?? [];
  const slug = [...words.slice(0, 4).map((word) => word.slice(0, 12)), newId().slice(-4)].join("-");
  const { owner, name } = (await remoteForNewBranch(repo)).address;
  const clone = repo.clone.worktree ?? repo.clone.commonDir;
  const place = {
    repo: repo.id,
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
    base: wanted.base ?? (await forge.defaultBranch()),
  };
}

export function createTask(store: Store, facts: StoredTask): Task {
  return findTask(store, insertTask(store, facts));
}
