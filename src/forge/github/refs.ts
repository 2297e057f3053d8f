import * as v from "valibot";
import { unless } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";
import type { QueuedCommit } from "../pulls.ts";
import { type RefJson, refJson } from "../rest-forge.ts";

const QUEUE = "gh-readonly-queue/";
/** It ends in the commit that the entry was built on. */
const QUEUE_BRANCH = new RegExp(`^refs/heads/${QUEUE}(.+)/pr-(\\d+)-[\\da-f]+$`);

/** The answer is not paged. An empty repository answers 409. */
async function branchesStartingWith(gateway: Gateway, start: string): Promise<RefJson[]> {
  const route = "GET /repos/{owner}/{repo}/git/matching-refs/{ref}";
  return (await unless([409], gateway.read(v.array(refJson), route, { ref: `heads/${start}` }))) ?? [];
}

export async function readBranchTip(gateway: Gateway, branch: string): Promise<string | undefined> {
  return (await branchesStartingWith(gateway, branch)).find(({ ref }) => ref === `refs/heads/${branch}`)?.object.sha;
}

export async function readQueuedCommits(gateway: Gateway): Promise<QueuedCommit[]> {
  return (await branchesStartingWith(gateway, QUEUE)).flatMap(({ ref, object: { sha } }) => {
    const [, base, number] = QUEUE_BRANCH.exec(ref) ?? [];
    return base ? [{ number: Number(number), base, sha }] : [];
  });
}
