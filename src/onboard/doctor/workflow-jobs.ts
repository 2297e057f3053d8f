import type { Tree } from "../../git/tree.ts";
import { satisfies } from "../../shepherd/decide/checks.ts";

const FOLDERS: readonly string[] = [".github/workflows", ".gitea/workflows", ".forgejo/workflows"];
/** The events that put a check on a pull request's commit. */
const EVENTS = /^(push|pull_request.*|merge_group)$/;
const EXPRESSION = /\$\{\{.*?\}\}/s;

interface Workflow {
  name?: unknown;
  on?: string | string[] | object;
  jobs?: Record<string, { name?: unknown } | null>;
}

export interface Job {
  workflow: string;
  name: string;
  events: string[];
}

function jobsOf(path: string, text: string): Job[] {
  try {
    const { name, on = [], jobs = {} } = Bun.YAML.parse(text) as Workflow;
    const named = typeof on === "string" || Array.isArray(on) ? [on].flat() : Object.keys(on);
    const events = named.filter((event) => EVENTS.test(event));
    if (events.length === 0) return [];
    const workflow = String(name ?? path.split("/").at(-1));
    return Object.entries(jobs).map(([id, job]) => ({ workflow, name: String(job?.name ?? id), events }));
  } catch {
    // A forge runs no job of a malformed workflow either.
    return [];
  }
}

export async function workflowJobs(tree: Tree): Promise<Job[]> {
  const files = (await tree.files(FOLDERS)).filter(({ path }) => /\.ya?ml$/.test(path));
  return (await Promise.all(files.map(async (file) => jobsOf(file.path, await tree.text(file))))).flat();
}

/** A matrix adds " (values)" to a job's name, a called workflow " / job", and Gitea "workflow / " and " (event)". */
export function mayReport({ workflow, name, events }: Job, required: string): boolean {
  const pattern = (text: string): string => text.split(EXPRESSION).map(RegExp.escape).join(".*");
  const shape = new RegExp(`^(${pattern(workflow)} / )?${pattern(name)}( \\(.*\\))?( / .*)?$`, "i");
  return shape.test(required) || events.some((event) => satisfies(`${workflow} / ${name} (${event})`, required));
}
