import * as v from "valibot";
import { DroverError } from "../system/errors.ts";

/** This try came to nothing. The next starts from the same head, and is told `feedback`. */
export class TryFailed extends Error {
  constructor(
    reason: string,
    readonly feedback: string = reason,
    readonly why: { gaveUp?: boolean; byChecks?: boolean } = {},
  ) {
    super(reason);
  }
}

export class AgentUnreachable extends DroverError {}

export const outcomeSchema = v.object({ outcome: v.picklist(["done", "gave_up"]), summary: v.string() });
