// The status and the inbox of one repository. They read git and the store, and ask no forge.

import * as v from "valibot";
import { NotARepository } from "../git/clone.ts";
import { openRepo, type Repo } from "../repo/repo.ts";
import { type Standing, standingOf } from "../status/branch/standing.ts";
import type { InboxItem } from "../status/items.ts";
import type { OpContext } from "./context.ts";
import { checked, maybeFlag } from "./context.ts";
import { readInbox, readStatus } from "./status.ts";

/** With `all`, or outside a repository, every repository counts. */
export const hereInput = v.object({ all: maybeFlag });
type HereInput = v.InferInput<typeof hereInput>;

interface Here {
  repo?: Repo;
  counts(one: { repo: string }): boolean;
}

async function hereOf({ store, cwd }: OpContext, input: HereInput): Promise<Here> {
  const { all } = checked(hereInput, input);
  const repo = await openRepo(store, cwd).catch((error: unknown) => {
    if (!(error instanceof NotARepository)) throw error;
    return undefined;
  });
  return { repo, counts: (one) => all || !repo || repo.aliases.includes(one.repo) };
}

export async function readStatusHere(
  context: OpContext,
  input: HereInput,
): Promise<ReturnType<typeof readStatus> & { standing?: Standing }> {
  const { repo, counts } = await hereOf(context, input);
  const standing = repo && (await standingOf(repo));
  const { pulls, tasks, forges } = readStatus(context);
  return { standing, pulls: pulls.filter(counts), tasks: tasks.filter(counts), forges };
}

export async function readInboxHere(context: OpContext, input: HereInput): Promise<InboxItem[]> {
  const { counts } = await hereOf(context, input);
  return readInbox(context).filter(counts);
}
