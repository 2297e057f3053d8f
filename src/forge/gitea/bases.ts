// What has become of a pull request's base.
import { unless } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";
import { ISSUES } from "../rest-forge.ts";
import type { RefJson } from "./snapshot.ts";

interface EventJson {
  type: string;
  old_ref: string;
}

export async function readFormerBase(gateway: Gateway, number: number): Promise<string | undefined> {
  const route = `GET ${ISSUES}/{number}/timeline`;
  // Asked for no page, it answers with all of it.
  const { data } = await gateway.request<EventJson[] | null>(route, { number });
  return data?.findLast(({ type }) => type === "change_target_branch")?.old_ref;
}

/** The pull requests whose head is this commit. Gitea cannot list them by their branch, but each has a ref. */
export async function numbersAt(gateway: Gateway, sha: string): Promise<number[]> {
  const answer = await unless([404], gateway.request<RefJson[]>("GET /repos/{owner}/{repo}/git/refs/pull"));
  return (answer?.data ?? []).filter(({ object }) => object.sha === sha).map(({ ref }) => Number(ref.split("/")[2]));
}
