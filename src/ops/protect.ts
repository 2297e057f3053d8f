import * as v from "valibot";
import { connect } from "../forge/connect.ts";
import type { ProtectResult } from "../forge/forge.ts";
import { baseAddress } from "../forge/remotes.ts";
import { openRepo } from "../repo/repo.ts";
import { DroverError } from "../system/errors.ts";
import type { OpContext } from "./context.ts";
import { checked, maybeText } from "./context.ts";

const protectInput = v.object({
  /** The status. By default, the one in HEAD's config. */
  context: maybeText,
  remove: v.optional(v.boolean(), false),
  dryRun: v.optional(v.boolean(), false),
});
export type ProtectInput = v.InferInput<typeof protectInput>;

export interface Protection extends ProtectResult {
  repository: string;
  context: string;
}

/** Requires a status on the default branch, or stops requiring it. */
export async function protectBranch({ store, cwd }: OpContext, input: ProtectInput): Promise<Protection> {
  const { context: named, remove, dryRun } = checked(protectInput, input);
  if (named?.trim() === "") throw new DroverError("--context needs a name.");
  const repo = await openRepo(store, cwd);
  const address = baseAddress(repo.remotes);
  const forge = await connect(address);
  const context = named ?? (await (await import("../dispatch/read-plan.ts")).configuredContext(repo));
  const { branch, change } = await forge.protect({ context, remove, dryRun });
  return { repository: `${address.host}/${address.owner}/${address.name}`, branch, context, change };
}
