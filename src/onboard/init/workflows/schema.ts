import * as v from "valibot";
import { type Parsed, parseWith } from "../../../config/schema.ts";
import { messageOf } from "../../../system/errors.ts";
import type { RepoFiles } from "../repo-files.ts";

const scalar = v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String));
const text = v.nullish(scalar);
const values = v.nullish(v.record(v.string(), v.nullish(scalar, "")), {});
const defaults = v.nullish(v.object({ run: v.nullish(v.object({ shell: text, "working-directory": text })) }));
const inputs = v.nullish(v.record(v.string(), v.nullish(v.object({ default: v.optional(v.unknown()) }))), {});
const shared = { name: text, if: text, uses: text, with: values, "timeout-minutes": text, "continue-on-error": text };

const stepSchema = v.object({ ...shared, env: values, run: text, shell: text, "working-directory": text });

const jobSchema = v.object({
  ...shared,
  env: values,
  defaults,
  needs: v.nullish(
    v.union([
      v.array(scalar),
      v.pipe(
        scalar,
        v.transform((id) => [id]),
      ),
    ]),
    [],
  ),
  "runs-on": v.optional(v.unknown()),
  environment: v.optional(v.unknown()),
  container: v.optional(v.unknown()),
  services: v.nullish(v.record(v.string(), v.unknown()), {}),
  strategy: v.nullish(v.object({ matrix: v.optional(v.unknown()) })),
  steps: v.nullish(v.array(stepSchema), []),
});

const filters = v.nullish(v.object({ types: v.optional(v.unknown()), inputs }));
const events = v.pipe(
  v.unknown(),
  v.transform((on) =>
    typeof on === "string" || Array.isArray(on) ? Object.fromEntries([on].flat().map((name) => [name, null])) : on,
  ),
  v.record(v.string(), v.unknown()),
);

const workflowSchema = v.object({
  name: text,
  on: events,
  env: values,
  defaults,
  jobs: v.record(v.string(), jobSchema),
});
const actionSchema = v.object({ inputs, runs: v.object({ using: scalar, steps: v.nullish(v.array(stepSchema), []) }) });

export type Step = v.InferOutput<typeof stepSchema>;
export type Job = v.InferOutput<typeof jobSchema>;
export type Workflow = v.InferOutput<typeof workflowSchema>;
export type Action = v.InferOutput<typeof actionSchema>;
export type Inputs = Action["inputs"];

function read<Schema extends v.GenericSchema>(schema: Schema, yaml: string): Parsed<v.InferOutput<Schema>> {
  try {
    return parseWith(schema, Bun.YAML.parse(yaml), "");
  } catch (error) {
    return { ok: false, problem: messageOf(error) };
  }
}

export function readWorkflow(files: RepoFiles, path: string): Parsed<Workflow> {
  return files.has(path) ? read(workflowSchema, files.text(path)) : { ok: false, problem: `there is no ${path}` };
}

export function readAction(files: RepoFiles, folder: string): Parsed<Action> {
  return read(actionSchema, files.text(files.first(folder, "action.yml", "action.yaml")));
}

/** What a step `uses`, without its version or the host that Gitea allows before it. */
export function actionOf({ uses }: Step): string | undefined {
  return uses?.replace(/@.*/, "").replace(/^https?:\/\/[^/]+\//, "");
}

export function callInputs({ on }: Workflow): Inputs {
  return v.parse(v.fallback(filters, null), on.workflow_call)?.inputs ?? {};
}

/** Not when it runs only as one is closed or labelled. */
export function runsOnPulls({ on }: Workflow): boolean {
  return ["pull_request", "pull_request_target"].some((event) => {
    const types = v.parse(v.fallback(filters, null), on[event])?.types ?? "opened";
    return event in on && [types].flat().some((type) => type === "opened" || type === "synchronize");
  });
}

export function runsOnBranchPushes({ on }: Workflow): boolean {
  const keys = Object.keys(on.push ?? {});
  const filtersBy = (kind: string): boolean => keys.some((key) => key.startsWith(kind));
  return "push" in on && (filtersBy("branches") || !filtersBy("tags"));
}
