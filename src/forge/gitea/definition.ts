// Gitea's runner logs a step's name and output, but not its script, so that is read from the workflow.

import * as v from "valibot";
import { unless } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";
import type { JobDefinition } from "../progress.ts";

/** A server runs the first of these that exists. */
const FOLDERS = [".forgejo/workflows", ".gitea/workflows", ".github/workflows"];

const anything = v.optional(v.unknown());
const text = v.optional(v.string());
const workflowYaml = v.object({ jobs: v.record(v.string(), v.looseObject({ name: anything })) });
const jobYaml = v.object({
  needs: v.optional(v.union([v.string(), v.array(v.string())])),
  if: anything,
  env: anything,
  steps: v.array(v.object({ if: anything, run: text, uses: text, with: anything, env: anything })),
});

function jobIn(workflow: string, name: string): JobDefinition | undefined {
  try {
    const { jobs } = v.parse(workflowYaml, Bun.YAML.parse(workflow));
    const named = Object.entries(jobs).filter(([id, job]) => (job.name ?? id) === name);
    return named.length === 1 ? v.parse(jobYaml, named[0]?.[1]) : undefined;
  } catch {
    // The log alone then has to explain the failure.
    return undefined;
  }
}

export async function readDefinition(
  gateway: Gateway,
  file: string,
  sha: string,
  name: string,
): Promise<JobDefinition | undefined> {
  const [schema, route] = [
    v.object({ content: v.nullish(v.string()) }),
    "GET /repos/{owner}/{repo}/contents/{path}",
  ] as const;
  for (const folder of FOLDERS) {
    const found = await unless([403, 404], gateway.read(schema, route, { path: `${folder}/${file}`, ref: sha }));
    if (found) return jobIn(Buffer.from(found.content ?? "", "base64").toString(), name);
  }
  return undefined;
}
