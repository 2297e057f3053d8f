import type { RepoAddress } from "../../forge/forge.ts";
import { findSummary } from "../../pull/stored.ts";
import { type PullSummary, summarizePull } from "../../status/pulls.ts";
import type { Store } from "../../store/store.ts";
import { DroverError } from "../../system/errors.ts";
import { findTask, pullOf, type Task } from "../../task/task.ts";
import type { OpContext } from "../context.ts";

export interface CardSubject {
  repo: string;
  address: RepoAddress;
  task?: Task;
  pull?: PullSummary;
}

export function subjectOf(store: Store, key: string): CardSubject {
  const id = /^task:(\d+)$/.exec(key)?.[1];
  const task = id ? findTask(store, Number(id)) : undefined;
  const [repo = "", number] = task ? [task.repo, pullOf(store, task)] : key.split("#");
  const summary = findSummary(store, repo, Number(number ?? 0));
  const address = task?.address ?? summary?.address;
  if (!address) throw new DroverError("drover knows no such pull request.");
  return { repo, address, task, pull: summary && summarizePull(store, summary) };
}

export function pullOnCard({ store }: OpContext, key: string): { repo: string; number: number } {
  const { pull, task } = subjectOf(store, key);
  if (!pull || task) throw new DroverError("A task is merged by advancing it.");
  return { repo: pull.repo, number: pull.number };
}
