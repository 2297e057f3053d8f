import type { CommitStatus } from "../forge.ts";
import { answered } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";
import { sendStatus, unknownCommit } from "../statuses.ts";

/** True only when the repository is there and the commit is not. */
async function isMissing(gateway: Gateway, sha: string): Promise<boolean> {
  const { readRepositoryAtOnce } = await import("../repository.ts");
  const [repository, commit] = await Promise.allSettled([
    readRepositoryAtOnce(gateway),
    gateway.attempt("GET /repos/{owner}/{repo}/git/commits/{sha}", { sha, stat: false, files: false }),
  ]);
  if (repository.status === "rejected" || commit.status === "fulfilled") return false;
  return repository.value.empty || answered(commit.reason, 404);
}

export function postStatus(gateway: Gateway, sha: string, status: CommitStatus): Promise<void> {
  return sendStatus(gateway, sha, status, async (error) => {
    // Gitea answers an unknown commit with a bare 500, as it does a real fault. Only a second look tells which.
    const suspect = answered(error, 500) || answered(error, 404);
    return suspect && (await isMissing(gateway, sha)) ? unknownCommit(gateway, sha) : undefined;
  });
}
