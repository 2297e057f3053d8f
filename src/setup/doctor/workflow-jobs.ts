import { basename } from "node:path";
import type { Tree } from "../../git/tree.ts";
import { satisfies } from "../../pull/decide/checks.ts";
import { parseWorkflow } from "../init/workflows/schema.ts";

const FOLDERS: readonly string[] = [".github/workflows", ".gitea/workflows", ".forgejo/workflows"];
/** The events that put a check on a pull request's commit. */
const EVENTS = /^(push|pull_request.*|merge_group)$/;
const EXPRESSION = /\$\{\{.*?\}\}/s;

export interface ListedJob {
  workflow: string;
  name: string;
  events: string[];
}

function jobsOf(path: string, text: string): ListedJob[] {
  const parsed = parseWorkflow(text);
  // A forge runs no job of a malformed workflow either.
  if (!parsed.ok) return [];
  const { name = basename(path), on, jobs } = parsed.value;
  const events = Object.keys(on).filter((event) => EVENTS.test(event));
  return events.length > 0
    ? Object.entries(jobs).map(([id, job]) => ({ workflow: name, name: job.name ?? id, events }))
    : [];
}

export async function workflowJobs(tree: Tree): Promise<ListedJob[]> {
  const files = (await tree.files(FOLDERS)).filter(({ path }) => /\.ya?ml$/.test(path));
  return (await Promise.all(files.map(async (file) => jobsOf(file.path, await tree.text(file))))).flat();
}

/** A matrix adds " (values)" to a job's name, a called workflow " / job", and Gitea "workflow / " and " (event)". */
export function mayReport({ workflow, name, events }: ListedJob, required: string): boolean {
  const pattern = (text: string): string => text.split(EXPRESSION).map(RegExp.escape).join(".*");
  const shape = new RegExp(`^(${pattern(workflow)} / )?${pattern(name)}( \\(.*\\))?( / .*)?$`, "i");
  return shape.test(required) || events.some((event) => satisfies(`${workflow} / ${name} (${event})`, required));
}
