// What every operation is given. An operation prints nothing, installs no signal handler and assumes no folder.

import * as v from "valibot";
import type { CheckEvent } from "../check/schedule.ts";
import type { RunResult } from "../config/api.ts";
import { parseWith } from "../config/schema.ts";
import type { CheckDisplay } from "../dispatch/unattended.ts";
import type { Choices } from "../pull/policy.ts";
import type { SessionOptions } from "../pull/session.ts";
import type { Store } from "../store/store.ts";
import { DroverError } from "../system/errors.ts";
import type { Interrupt } from "../system/interrupt.ts";

export type OpEvent =
  /** A step on the way, worth a line with the time. */
  | { type: "progress"; text: string }
  | { type: "notice" | "warning"; text: string }
  | { type: "check"; event: CheckEvent }
  /** The checks have ended. With a `summary`, the user should see how. */
  | { type: "checked"; summary?: CheckSummary };

export interface CheckSummary {
  result: RunResult;
  delivery: { posted: boolean; text: string };
  /** The end of each log that says why it did not pass. */
  failing: { title: string; lines: string[] }[];
}

export interface OpContext<Event = never> {
  store: Store;
  /** The folder whose repository is meant. */
  cwd: string;
  /** What a second arrival is told holds a lock. */
  command: string;
  /** A person runs it and reads its result. So what that shows counts as seen, and stopping it withdraws an approval. */
  attended: boolean;
  /** Asked for only once there is work to end tidily. Until then the caller may simply exit. */
  interrupt(): Interrupt;
  emit(event: OpEvent | Event): void;
}

export const maybeFlag = v.optional(v.boolean());
export const maybeText = v.optional(v.string());
export const positive = v.pipe(v.number(), v.safeInteger(), v.minValue(1));
export const maybeMs = v.optional(v.pipe(v.number(), v.minValue(0)));

export function checked<Schema extends v.GenericSchema>(schema: Schema, input: unknown): v.InferOutput<Schema> {
  const result = parseWith(schema, input, "The request");
  if (!result.ok) throw new DroverError(result.problem);
  return result.value;
}

export function displayOf({ emit }: Pick<OpContext, "emit">): CheckDisplay {
  return { emit: (event) => emit({ type: "check", event }), end: () => emit({ type: "checked" }) };
}

export function callerOf(context: OpContext, choices: Choices = {}): SessionOptions {
  const { store, command, emit } = context;
  const say = (text: string): void => emit({ type: "progress", text });
  return { store, command, choices, interrupt: context.interrupt(), say, display: displayOf(context) };
}
