import { type Holder, mask, newlyWithheldIn } from "../../config/mask.ts";
import { type FileDiff, linesOf } from "../../git/diff.ts";
import { findSecrets, isLongEnough } from "../../system/redact.ts";

export interface SecretOptions {
  secrets: string[];
  /** Of the tree that the change starts from. */
  holder?: Holder;
  /** A patch does not show a binary file. */
  readBlob?(oid: string): Promise<string>;
}

/** Says so if a file gains a secret or the value of a withheld variable, in its content or in its name. */
export async function gainedSecret(file: FileDiff, options: SecretOptions): Promise<string | undefined> {
  const { path, oid, status } = file;
  if (status === "deleted") return undefined;
  const lines = linesOf(file.patch, "+").join("\n");
  const blob = file.binary ? await options.readBlob?.(oid) : "";
  const added = [lines, blob, status === "modified" ? "" : path].join("\n");
  const kinds = new Set((lines ? await findSecrets(lines, options.secrets) : []).map(({ kind }) => kind));
  if (options.secrets.some((secret) => isLongEnough(secret) && added.includes(secret))) kinds.add("known");
  const withheld = await newlyWithheldIn(added, options.holder);
  if (withheld.length > 0) kinds.add("the value of one of your variables");
  return kinds.size > 0 ? `${mask(path, withheld)} gains a secret (${[...kinds].join(", ")}).` : undefined;
}
