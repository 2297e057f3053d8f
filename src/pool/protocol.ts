// What members and workers say to each other, and where. Each side checks all that it reads.
import * as v from "valibot";
import { machineLabel } from "../config/schema.ts";
import { checkResultSchema, toolsSchema } from "../run/result.ts";
import { digest } from "../system/hash.ts";

/** Raise it when a message would come to mean something else. Workers then get only the jobs that they understand. */
export const PROTOCOL = 1;

export const JOBS = "jobs";
export const PASSES = "passes";
export const LEASES = "leases";
export const BUNDLES = "bundles";

export const Subject = {
  job: (queue: string): string => `drover.job.${queue}`,
  /** Tells the workers of a queue to look in it. Nobody listens where no worker has its labels. */
  ring: (queue: string): string => `drover.ring.${queue}`,
  /** Where a run hears from the workers that have its jobs. */
  run: (member: string, run: string): string => `drover.run.${member}.${run}`,
  cancel: "drover.cancel",
  roll: "drover.roll",
};

/** There is one for each set of labels. */
export function queueOf(labels: readonly string[]): string {
  return digest(PROTOCOL, labels.toSorted()).slice(0, 16);
}

const { string: text, boolean: flag } = v;
const token = v.pipe(text(), v.regex(/^[\da-f]{8,64}$/));
const objectId = v.pipe(text(), v.regex(/^[\da-f]{40}([\da-f]{24})?$/));
const index = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
/** As `packed-refs` has them. */
const refs = v.pipe(
  text(),
  v.check((lines) => lines.split("\n").every((line) => /^([\da-f]{40,64} refs\/\S+)?$/.test(line))),
);

export const ringSchema = v.object({
  /** The keys of the outputs that its jobs need. Without it, it only asks whether anyone listens. */
  needs: v.optional(v.array(text())),
});

export const workerSchema = v.object({
  id: token,
  name: text(),
  labels: v.array(machineLabel),
  slots: index,
  busy: index,
  version: text(),
  protocol: index,
});
export type WorkerState = v.InferOutput<typeof workerSchema>;

const historySchema = v.object({
  /** The default branch. */
  branches: refs,
  /** A digest of the tags, which a worker asks for when they are new to it. */
  tags: token,
  /** A digest of where a shallow clone ends. */
  shallow: v.optional(token),
  partial: flag(),
});
export type History = v.InferOutput<typeof historySchema>;

const orderSchema = v.object({
  repo: text(),
  /** The one that has the pull requests. */
  remote: v.optional(v.object({ name: v.pipe(text(), v.regex(/^[^\s"\\]+$/)), url: text() })),
  sha: objectId,
  /** Its nearest ancestors. A worker that has one need not ask for more. */
  near: v.array(objectId),
  history: historySchema,
  /** In place of the commit's own. */
  config: v.optional(v.union([v.object({ from: objectId }), v.object({ toml: text() })])),
  /** A digest of the checks, which the worker has to come to as well. */
  plan: token,
  wanted: v.array(index),
  forced: v.array(index),
  keepGoing: flag(),
  cold: flag(),
  /** The member answers for the commit. */
  trusted: flag(),
  /** Nobody with write access has pushed it. */
  isStrangers: flag(),
});
/** What a worker is to do. */
export type Order = v.InferOutput<typeof orderSchema>;

export const jobSchema = v.object({ id: token, member: token, run: token, order: orderSchema });
export type Job = v.InferOutput<typeof jobSchema>;

/** The submodules that lead to a repository, each by its path and its parent's commit. */
const within = v.array(v.object({ parent: objectId, path: text() }));

const questionSchema = v.variant("about", [
  v.object({ about: v.literal("tags") }),
  v.object({ about: v.literal("ancestors"), within, of: v.array(objectId) }),
  v.object({ about: v.literal("history"), within, of: v.array(objectId), but: v.array(objectId) }),
  v.object({ about: v.literal("files"), within, of: objectId, only: v.optional(v.array(objectId)) }),
  v.object({ about: v.literal("lfs"), within, of: objectId, id: v.pipe(text(), v.regex(/^[\da-f]{64}$/)) }),
]);
export type Question = v.InferOutput<typeof questionSchema>;
export type Within = v.InferOutput<typeof within>;

export const ancestorsSchema = v.object({ some: v.array(objectId), shallow: v.array(objectId), partial: flag() });
export type Ancestors = v.InferOutput<typeof ancestorsSchema>;
export const tagsSchema = refs;

const progressSchema = v.variant("type", [
  v.object({ type: v.literal("started"), index }),
  v.object({ type: v.literal("finished"), index, result: checkResultSchema }),
  v.object({
    type: v.literal("log"),
    file: v.pipe(text(), v.regex(/^(\d+|setup|service-[\w@-]+)\.log$/)),
    text: text(),
  }),
]);
export type Progress = v.InferOutput<typeof progressSchema>;

const reportSchema = v.object({
  checks: v.array(v.tuple([index, checkResultSchema])),
  tools: toolsSchema,
  /** The commit failed outside any check, as when a setup does. */
  fault: v.optional(v.object({ description: text(), problem: text() })),
});
export type Report = v.InferOutput<typeof reportSchema>;

const sayingSchema = v.variant("type", [
  v.object({ type: v.literal("take") }),
  /** It is still at work. */
  v.object({ type: v.literal("here") }),
  /** `number` rises, so that what is sent twice counts once. */
  v.object({ type: v.literal("news"), number: index, progress: v.array(progressSchema) }),
  v.object({ type: v.literal("ask"), question: questionSchema }),
  v.object({ type: v.literal("end"), report: reportSchema }),
  v.object({ type: v.literal("decline"), why: text() }),
  /** It is being stopped, through no fault of the job's. */
  v.object({ type: v.literal("leave") }),
]);
export type Saying = v.InferOutput<typeof sayingSchema>;

/** From a worker to the member whose job it has. Each time that a job is taken is another `attempt`. */
export const callSchema = v.object({
  job: token,
  attempt: token,
  worker: v.object({ id: token, name: text() }),
  says: sayingSchema,
});
export type Call = v.InferOutput<typeof callSchema>;

export const replySchema = v.object({
  go: v.picklist(["on", "later", "stop"]),
  /** The name of the bundle that has the answer. */
  bundle: v.optional(token),
  /** Why there is none. */
  problem: v.optional(text()),
});
export type Reply = v.InferOutput<typeof replySchema>;

/** Nothing for what is not such a message. */
export function read<Schema extends v.GenericSchema>(
  schema: Schema,
  message: { string(): string } | null,
): v.InferOutput<Schema> | undefined {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), message?.string());
  return parsed.success ? parsed.output : undefined;
}
