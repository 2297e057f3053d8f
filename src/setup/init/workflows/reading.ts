import type { RepoFiles } from "../../../scripts/repo-files.ts";
import type { ShellTask } from "../../../scripts/shell-task.ts";
import type { DraftJob } from "../draft.ts";
import type { Artifact } from "./actions/artifacts.ts";
import type { Guard } from "./condition.ts";
import { readsHistory } from "./history.ts";

/** A name that the config takes for a job or a check's `id`, and that none of `taken` has. */
export function freeLabel(wanted: string, isTaken: (label: string) => boolean): string {
  const stem =
    wanted
      .replace(/[^\w]+/g, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 70) || "job";
  let label = stem;
  for (let count = 2; isTaken(label); count++) label = `${stem}-${count}`;
  return label;
}

/** What the jobs of one repository share while they are read. */
export class Reading {
  readonly artifacts: Artifact[] = [];
  /** The commands that stand in for an action's output, and have no point unless something uses it. */
  readonly probes = new Set<ShellTask>();
  /** The steps that have outputs, by the `id` that they would get. */
  private readonly producers = new Map<string, { task: ShellTask; job: DraftJob }>();

  constructor(
    readonly files: RepoFiles,
    readonly accepted: ReadonlySet<string>,
  ) {}

  register(id: string, task: ShellTask, job: DraftJob): string {
    const label = freeLabel(id, (one) => this.producers.has(one));
    this.producers.set(label, { task, job });
    return label;
  }

  /** The steps whose outputs a text uses. */
  producersIn(text: string): { id: string; task: ShellTask; job: DraftJob }[] {
    return [...text.matchAll(/\$\{\{ outputs\.([\w-]+)\./g)].flatMap(([, id = ""]) => {
      const producer = this.producers.get(id);
      return producer ? [{ id, ...producer }] : [];
    });
  }

  /** A script that looks at what changed counts on a runner's commits, and could skip the tests here. */
  isReliable(guard: Guard, earlier: ShellTask[] = []): boolean {
    const sourcesOf = (text: string): ShellTask[] => [
      ...this.producersIn(text).map(({ task }) => task),
      ...(text.includes("{{ env.") ? earlier.filter(({ script }) => /_ENV\b/.test(script)) : []),
    ];
    const sources = new Set(sourcesOf(JSON.stringify(guard.env)));
    for (const task of sources) for (const source of sourcesOf(JSON.stringify(task))) sources.add(source);
    return ![...sources].some((task) => readsHistory(this.files, task));
  }

  dropUnusedUploads(jobs: DraftJob[]): void {
    for (const { job, upload, usedBy } of this.artifacts) {
      if (!usedBy.some((user) => jobs.includes(user))) job.tasks = job.tasks.filter((task) => task !== upload);
    }
  }

  /** Makes each job need those whose outputs it uses, and drops the probes that none uses. */
  link(jobs: DraftJob[]): void {
    for (const job of jobs) {
      for (const producer of this.producersIn(JSON.stringify(job.tasks))) {
        producer.task.id = producer.id;
        if (producer.job !== job && !job.needs.includes(producer.job)) job.needs.push(producer.job);
      }
    }
    for (const job of jobs) job.tasks = job.tasks.filter((task) => task.id !== undefined || !this.probes.has(task));
  }
}
