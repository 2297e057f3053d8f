// What a front end needs in order to serve a coding agent.

import { existsSync, statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { mask, textsOf, withTexts } from "../config/mask.ts";
import { NotARepository, openClone } from "../git/clone.ts";
import { serveOnly } from "../git/shield.ts";
import { DroverError } from "../system/errors.ts";
import { physical } from "../system/files.ts";
import { workForAgent } from "../system/for-agent.ts";
import { findSecrets, isLongEnough, masked } from "../system/redact.ts";

export { typedObject } from "../config/schema.ts";
export { mask, withTexts };

/** Binds this whole process, for good, to work for an agent, and to the clone that holds `cwd`. */
export async function serveAgentIn(cwd: string): Promise<void> {
  workForAgent();
  const clone = await openClone(cwd).catch((error: unknown) => {
    if (!(error instanceof NotARepository)) throw error;
  });
  serveOnly(clone ?? null);
}

/** The folder that a call is about. Opening it fails unless it is in a worktree of the served clone. */
export function folderMeant(cwd: string, worktree: string = cwd): string {
  if (!isAbsolute(worktree) || !existsSync(worktree) || !statSync(worktree).isDirectory())
    throw new DroverError(`"${worktree}" is not the absolute path of a folder.`);
  return physical(worktree);
}

/** JSON data with no withheld value in it, and nothing that looks like a token or a key. */
export async function withoutSecrets<Data>(data: Data): Promise<Data> {
  const whole = textsOf(data).join("\0\n");
  // Line by line, so that a log keeps its length.
  const found = (await findSecrets(whole, [])).flatMap(({ index, length }) =>
    whole
      .slice(index, index + length)
      .split(/\0?\n/)
      .filter(isLongEnough),
  );
  return withTexts(data, (text) => masked(mask(text), found));
}
