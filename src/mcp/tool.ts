import type { ToolAnnotations } from "@modelcontextprotocol/server";
import * as v from "valibot";
import type { CheckSummary, OpContext } from "../ops/context.ts";
import { maybeText } from "../ops/context.ts";
import { typedObject } from "../ops/for-agent.ts";
import type { ReviewOpEvent } from "../ops/review.ts";

/** One call's context. It also keeps what the operation has told of on the way. */
export interface CallContext extends OpContext<ReviewOpEvent> {
  heard: { checked?: CheckSummary; notes: string[] };
}

export interface Answer {
  /** What the agent should do now. */
  next?: string;
  /** Why drover could not do the job. It makes the result an error. */
  error?: string;
}

interface Parts<Input, Data extends Answer> {
  name: string;
  description: string;
  annotations: ToolAnnotations;
  call(context: CallContext, input: Input): Promise<Data>;
  /** The same for a client that shows only text. It is given the data masked and shortened. */
  inWords(data: Data): (string | false | undefined)[];
}

export type Arguments = { worktree?: string };
export type Tool = Parts<object, Answer> & { input: v.GenericSchema<Arguments> };

export const READS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };
export const ADDS: ToolAnnotations = { readOnlyHint: false, destructiveHint: false };

/** An operation's own input, with the words that the model reads. */
export function described<Schema extends v.GenericSchema>(schema: Schema, words: string): Schema {
  return v.pipe(schema, v.description(words)) as v.GenericSchema as Schema;
}

const worktree = described(
  maybeText,
  "The absolute path of the git worktree that you work in, if that is not where this session started",
);

/** An argument that `entries` does not name is an error, so nothing else of an operation's input can be reached. */
export function defineTool<Entries extends v.ObjectEntries, Data extends Answer>(
  entries: Entries,
  parts: Parts<v.InferOutput<v.ObjectSchema<Entries, undefined>>, Data>,
): Tool {
  return { ...parts, input: typedObject({ ...entries, worktree }) } as Tool;
}

/** The first few, and how many more there are. */
export function firstOf<Item>(items: Item[], most: number): { shown: Item[]; more?: number } {
  return { shown: items.slice(0, most), more: items.length > most ? items.length - most : undefined };
}
