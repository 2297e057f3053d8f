import * as v from "valibot";
import { type Parsed, parseWith } from "../../../config/schema.ts";
import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { parseDocument } from "./parse.ts";

// The parser has checked the shape and reads on past a mistake, so these only give what it kept its types.
const scalar = v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String));
const text = v.fallback(v.optional(scalar), undefined);
const texts = v.fallback(
  v.union([
    v.array(scalar),
    v.pipe(
      scalar,
      v.transform((one) => [one]),
    ),
  ]),
  [],
);
const values = v.fallback(v.record(v.string(), v.fallback(scalar, "")), {});
const orNothing = <Schema extends v.GenericSchema>(
  schema: Schema,
): v.SchemaWithFallback<v.OptionalSchema<Schema, undefined>, undefined> => v.fallback(v.optional(schema), undefined);
const defaults = orNothing(v.object({ run: orNothing(v.object({ shell: text, "working-directory": text })) }));
const inputs = v.fallback(v.record(v.string(), orNothing(v.object({ default: text, type: text }))), {});
const outputs = v.fallback(v.record(v.string(), orNothing(v.object({ value: text }))), {});
const shared = { name: text, if: text, uses: text, with: values, "timeout-minutes": text, "continue-on-error": text };

const stepSchema = v.object({
  ...shared,
  id: text,
  env: values,
  run: text,
  shell: text,
  "working-directory": text,
  background: text,
  parallel: v.optional(v.array(v.unknown())),
  wait: v.optional(v.unknown()),
  "wait-all": v.optional(v.unknown()),
  cancel: v.optional(v.unknown()),
});
const steps = v.fallback(
  v.pipe(
    v.array(v.unknown()),
    // Steps that may run at once can also run in turn.
    v.transform((list) => list.flatMap((step) => v.parse(stepSchema, Object(step)).parallel ?? [step]).map(Object)),
    v.array(stepSchema),
  ),
  [],
);

const containerSchema = v.pipe(
  v.unknown(),
  v.transform((written) => (typeof written === "string" ? { image: written } : Object(written))),
  v.object({ image: text, env: values, ports: texts, volumes: texts, options: text, command: text, entrypoint: text }),
);

const jobSchema = v.object({
  ...shared,
  env: values,
  outputs: values,
  defaults,
  needs: texts,
  "runs-on": v.optional(v.unknown()),
  environment: v.optional(v.unknown()),
  container: v.optional(containerSchema),
  services: v.fallback(v.record(v.string(), containerSchema), {}),
  strategy: orNothing(v.object({ matrix: v.optional(v.unknown()) })),
  steps,
});

const eventSchema = v.pipe(
  v.unknown(),
  v.transform((written) => (Array.isArray(written) ? {} : Object(written))),
  v.object({
    types: texts,
    branches: texts,
    "branches-ignore": texts,
    tags: texts,
    "tags-ignore": texts,
    paths: texts,
    "paths-ignore": texts,
    inputs,
    outputs,
  }),
);
const events = v.pipe(
  v.unknown(),
  v.transform((on) =>
    typeof on === "string" || Array.isArray(on) ? Object.fromEntries([on].flat().map((name) => [name, null])) : on,
  ),
  v.record(v.string(), eventSchema),
);

const workflowSchema = v.object({
  name: text,
  on: events,
  env: values,
  defaults,
  jobs: v.record(v.string(), jobSchema),
});
const actionSchema = v.object({ inputs, outputs, runs: v.object({ using: scalar, steps }) });

export type WorkflowStep = v.InferOutput<typeof stepSchema>;
export type Container = v.InferOutput<typeof containerSchema>;
export type WorkflowJob = v.InferOutput<typeof jobSchema>;
export type Event = v.InferOutput<typeof eventSchema>;
export type Workflow = v.InferOutput<typeof workflowSchema> & { /** The keys that were skipped. */ skipped: string[] };
export type ActionFile = v.InferOutput<typeof actionSchema>;
export type Inputs = ActionFile["inputs"];

export function parseWorkflow(yaml: string): Parsed<Workflow> {
  const { data, complaints } = parseDocument("workflow", yaml);
  const parsed = parseWith(workflowSchema, data, "");
  if (!parsed.ok) return { ok: false, problem: complaints[0] ?? parsed.problem };
  const skipped = complaints.filter((complaint) => /Unexpected value '[\w<-]+'/.test(complaint));
  return { ok: true, value: { ...parsed.value, skipped } };
}

export function readWorkflow(files: RepoFiles, path: string): Parsed<Workflow> {
  return files.has(path) ? parseWorkflow(files.text(path)) : { ok: false, problem: `there is no ${path}` };
}

export function readAction(files: RepoFiles, folder: string): Parsed<ActionFile> {
  const path = files.first(folder, "action.yml", "action.yaml");
  if (!path) return { ok: false, problem: "there is none" };
  const { data, complaints } = parseDocument("action", files.text(path));
  const parsed = parseWith(actionSchema, data, "");
  return parsed.ok ? parsed : { ok: false, problem: complaints[0] ?? parsed.problem };
}

/** What is `used`, without its version or the host that Gitea allows before it. One of this repository begins with `./`. */
export function actionOf({ uses }: { uses?: string }): string | undefined {
  const name = uses?.replace(/^\$\//, "./");
  return name?.startsWith("./")
    ? name
    : name
        ?.replace(/@.*/, "")
        .replace(/^https?:\/\/[^/]+\//, "")
        .toLowerCase();
}
