import { join } from "node:path";
import { readManifest } from "../../scripts/manifest.ts";
import type { RepoFiles } from "../../scripts/repo-files.ts";
import { lineOf } from "../../scripts/shell/commands.ts";
import { runsTests } from "../../scripts/shell/effects.ts";
import { isInstall, onlyPrints } from "../../scripts/shell/kinds.ts";
import { reach } from "../../scripts/shell/reach.ts";
import type { ShellTask } from "../../scripts/shell-task.ts";
import { detect, jobName } from "./detect/detect.ts";
import type { Draft, DraftJob } from "./draft.ts";

export interface Completed extends Draft {
  /** The names of the jobs that came from the kind of project, not from a workflow. */
  detected: string[];
}

export function coversTests(files: RepoFiles, jobs: DraftJob[]): boolean {
  return jobs.some(({ tasks }) => tasks.some((task) => runsTests(files, task)));
}

/** The tools that a task comes down to, such as `eslint` or `go test`; for `ofTests`, only those that run tests. */
function toolsOf(files: RepoFiles, task: ShellTask, ofTests: boolean = false): string[] {
  const all = reach(files, task).map(({ words }) => lineOf(words));
  const lines = all.filter((script) => !ofTests || runsTests(files, { ...task, script }));
  // `pnpm vitest` starts a tool, unless a script has that name.
  const scripts = readManifest(files, join(task.cwd, "package.json"))?.scripts ?? {};
  const tools = lines
    .map((line) => line.replace(/^(?:pnpm|yarn) (?!run |-)(\S+)/, (whole, name) => (name in scripts ? whole : name)))
    .filter((line) => !/^(npm|pnpm|yarn|bun run|make|run-[sp])\b/.test(line) && !onlyPrints(line));
  return tools.map((line) => `${task.cwd} ${/^(go|cargo|swift|bun|node|rake|rails) \S+|^\S+/.exec(line)?.[0]}`);
}

/** Adds the project's usual checks where the workflows give none, or leave its tests out. */
export async function withFallback(files: RepoFiles, draft: Draft): Promise<Completed> {
  const tasks = draft.jobs.flatMap((job) => job.tasks);
  // A workflow whose real work was all left out would otherwise pass every commit.
  const isHollow = tasks.every(({ script }) => isInstall(script) || onlyPrints(script));
  const lost = draft.coverage.filter(({ losesTests }) => losesTests);
  const hasTests = coversTests(files, draft.jobs);
  if (!isHollow && hasTests && !lost.some(({ onLinuxPulls }) => onLinuxPulls)) return { ...draft, detected: [] };

  const found = await detect(files);
  const omissions = [...draft.omissions, ...found.omissions];
  if (isHollow)
    return {
      ...found,
      coverage: draft.coverage,
      doubts: draft.doubts,
      omissions,
      detected: found.jobs.map(({ name }) => name),
    };

  const covered = new Set(tasks.flatMap((task) => toolsOf(files, task)));
  const testing = new Set(tasks.flatMap((task) => toolsOf(files, task, true)));
  const isNew = (task: ShellTask): boolean =>
    task.name === "Tests"
      ? !hasTests || toolsOf(files, task, true).some((tool) => !testing.has(tool))
      : toolsOf(files, task).some((tool) => !covered.has(tool));
  // Of a job that was not read at all, the linters may be lost too.
  const lintsToo = !hasTests && lost.some(({ state }) => state === "not");
  const prepares = ({ name }: ShellTask): boolean => /^(Install|Configure|Build)$/.test(name);
  const jobs = [...draft.jobs];
  for (const job of found.jobs) {
    const kept = job.tasks.filter((task) => prepares(task) || ((task.name === "Tests" || lintsToo) && isNew(task)));
    if (!kept.some(({ name }) => name === "Tests")) continue;
    jobs.push({ ...job, name: jobName(job.name, jobs), tasks: kept });
  }
  const detected = jobs.slice(draft.jobs.length).map(({ name }) => name);
  return { ...draft, jobs, omissions: hasTests ? draft.omissions : omissions, detected };
}
