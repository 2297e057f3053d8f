import type { CommitStatus } from "../forge.ts";
import { ForgeError } from "../forge.ts";
import { answered } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";
import { lacksCommit, sendStatus, unknownCommit } from "../statuses.ts";

export function postStatus(gateway: Gateway, sha: string, status: CommitStatus): Promise<void> {
  return sendStatus(gateway, sha, status, async (error) => {
    if (lacksCommit(error)) return unknownCommit(gateway, sha);
    if (!answered(error, 422, /maximum number of statuses/i)) return undefined;
    const full = `${gateway.address.host} takes no more "${status.context}" statuses on ${sha.slice(0, 7)}`;
    return new ForgeError("refused", `${full}: its limit is 1000. Make a new commit.`);
  });
}
