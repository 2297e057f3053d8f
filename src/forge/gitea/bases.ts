// What has become of a pull request's base.

import * as v from "valibot";
import { unless } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";
import { ISSUES } from "../rest-forge.ts";
import { refJson } from "./snapshot.ts";

const eventJson = v.object({
  type: v.string(),
  old_ref: v.optional(v.string()),
});

export async function readFormerBase(gateway: Gateway, number: number): Promise<string | undefined> {
  const route = `GET ${ISSUES}/{number}/timeline`;
  // Asked for no page, it answers with all of it.
  const data = await gateway.read(v.nullish(v.array(eventJson)), route, { number });
  return data?.findLast(({ type }) => type === "change_target_branch")?.old_ref;
}

/** The pull requests whose head is this commit. Gitea cannot list them by their branch, but each has a ref. */
export async function numbersAt(gateway: Gateway, sha: string): Promise<number[]> {
  const answer = await unless([404], gateway.read(v.array(refJson), "GET /repos/{owner}/{repo}/git/refs/pull"));
  return (answer ?? []).filter(({ object }) => object.sha === sha).map(({ ref }) => Number(ref.split("/")[2]));
}
