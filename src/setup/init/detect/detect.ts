import { dirname } from "node:path";
import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { isInstall, unsuitable } from "../../../scripts/shell/kinds.ts";
import { reach } from "../../../scripts/shell/reach.ts";
import type { ShellTask } from "../../../scripts/shell-task.ts";
import type { Draft, DraftJob, Omission } from "../draft.ts";
import { publishingReason } from "../harm/publishing.ts";
import { detectCargo, detectCMake, detectGo, detectMake } from "./compiled.ts";
import type { Detector, Found } from "./found.ts";
import { detectNode } from "./node.ts";
import { detectPython } from "./python.ts";
import { detectRuby } from "./ruby.ts";
import { detectXcode } from "./xcode.ts";

const DETECTORS: Detector[] = [detectNode, detectCargo, detectGo, detectPython, detectRuby, detectXcode];
const NOT_THE_PROJECT = /^(\..*|docs?|examples?|samples?|tests?|fixtures|templates?|vendor|third[-_]party|Pods)$/;

/** Each kind of project at the root or, failing that, in the folders directly below it. */
async function findProjects(files: RepoFiles): Promise<Found[]> {
  const tops = new Set(files.paths.flatMap((path) => /^([^/]+)\//.exec(path)?.[1] ?? []));
  const folders = [...tops].filter((name) => !NOT_THE_PROJECT.test(name) && !/\.xc\w+$/.test(name));
  const found: Found[] = [];
  for (const detector of DETECTORS) {
    const atRoot = await detector(files, ".");
    const below = atRoot?.tasks.length ? [] : await Promise.all(folders.map((folder) => detector(files, folder)));
    found.push(...[atRoot, ...below].filter((project) => project !== undefined));
  }
  return found;
}

function objectionTo(files: RepoFiles, task: ShellTask): Omit<Omission, "where"> | undefined {
  const reached = reach(files, task);
  const publishing = publishingReason(reached);
  if (publishing) return { kind: "publishes", reason: publishing };
  const reason = isInstall(task.script) ? undefined : reached.map(({ words }) => unsuitable(words)).find(Boolean);
  return reason ? { kind: "unsuitable", reason } : undefined;
}

/** The usual checks for the kinds of project that the repository holds. */
export async function detect(files: RepoFiles): Promise<Draft> {
  const omissions: Omission[] = [];
  function vet(project: Found): Found {
    omissions.push(...(project.omissions ?? []));
    const tasks = project.tasks.filter((task) => {
      const objection = objectionTo(files, task);
      if (objection) omissions.push({ ...objection, where: `${project.from} › ${task.name}` });
      return !objection;
    });
    return { ...project, tasks };
  }
  const hasChecks = ({ tasks }: Found): boolean => tasks.some((task) => !isInstall(task.script));

  const projects = (await findProjects(files)).map(vet).filter(hasChecks);
  // Beside another kind of project, CMake usually builds a part of it.
  const cmake = projects.length === 0 && detectCMake(files, ".");
  if (cmake) projects.push(cmake);
  const make = detectMake(files, projects.length === 0);
  // A Makefile beside a project usually wraps the same commands, so it adds only those that lead elsewhere.
  const covered = new Set(projects.flatMap(({ tasks }) => tasks.map((task) => task.argv[0])));
  const adds = (task: ShellTask): boolean =>
    !projects.some(({ tasks }) => tasks.some(({ name }) => name === task.name)) ||
    !reach(files, task).some(({ words }) => covered.has(words[0]) || words[0] === "pytest");
  if (make) projects.push(...[vet({ ...make, tasks: make.tasks.filter(adds) })].filter(hasChecks));

  const jobs: DraftJob[] = [];
  for (const { from, tasks } of projects) {
    const name = jobName(dirname(from) === "." ? (tasks[0]?.script.split(" ")[0] ?? "") : dirname(from), jobs);
    jobs.push({ name, from, needs: [], tasks, tools: {}, services: {}, keep: [], ignore: [] });
  }
  return { source: "detected", jobs, coverage: [], omissions, doubts: [] };
}

/** A name fit for the config that none of these jobs has. */
export function jobName(wanted: string, taken: readonly DraftJob[]): string {
  const label =
    wanted
      .replace(/[^\w-]+/g, "-")
      .replace(/^-+/, "")
      .slice(0, 70) || "project";
  let name = label;
  for (let count = 2; taken.some((job) => job.name === name); count++) name = `${label}-${count}`;
  return name;
}
