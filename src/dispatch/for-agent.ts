// Validates what a coding agent asks about: in the sandbox, with a control, and never at the cost of a pass.

import { findConfig } from "../check/config/source.ts";
import { type Commit, commitAt } from "../git/clone.ts";
import { Tree } from "../git/tree.ts";
import { defaultBranchRefs } from "../repo/branch.ts";
import type { Repo } from "../repo/repo.ts";
import { withDirtyWork } from "../run/dirty.ts";
import { storedValidation } from "./stored.ts";
import { validateUnattended } from "./unattended.ts";
import type { ValidateOptions, Validation } from "./validate.ts";

/** The control, where no commit is known to pass: the default branch, or failing that what came before. */
async function baseFor(repo: Repo, commit: Commit): Promise<Commit> {
  for (const revision of [...defaultBranchRefs(repo), `${commit.sha}^`]) {
    const base = await commitAt(repo.clone, revision);
    if (base && base.sha !== commit.sha && (await findConfig(new Tree(repo.clone.git, base.tree)))) return base;
  }
  return commit;
}

export async function validateForAgent(given: Repo, commit: Commit, options: ValidateOptions): Promise<Validation> {
  const { emit, ...rest } = options;
  const { dirty, named, publisher } = rest;
  const repo = { ...given, clone: withDirtyWork(given.clone, dirty?.gitDir) };
  // Or the sandbox's lacks, or a cancelled call, would take away a pass that the user has earned.
  const keepsPass = !dirty && !named && storedValidation(repo, commit.sha)?.result.state === "success";
  const validation = await validateUnattended(repo, commit, {
    ...rest,
    trial: keepsPass,
    base: await baseFor(repo, commit),
    display: { emit, end: () => {} },
  });
  if (!keepsPass || !publisher || validation.result.state !== "success") return validation;
  return { ...validation, delivery: await publisher.publish(commit.sha) };
}
