// What has become of a pull request's base.

import * as v from "valibot";
import type { Gateway } from "../http/gateway.ts";
import { incomplete } from "../http/graphql.ts";
import { PULLS, type PullJson, pullJson } from "../rest-forge.ts";
import { readPullNode } from "./connection.ts";

/** GitHub changes the base itself when the branch below in a stack is merged and deleted. */
const CHANGES = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      timelineItems(last: 1, itemTypes: [BASE_REF_CHANGED_EVENT, AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT]) {
        nodes {
          ... on BaseRefChangedEvent { from: previousRefName }
          ... on AutomaticBaseChangeSucceededEvent { from: oldBase }
        }
      }
    }
  }
}`;

export async function readFormerBase(gateway: Gateway, number: number): Promise<string | undefined> {
  const node = v.object({ timelineItems: v.object({ nodes: v.nullable(v.array(v.object({ from: v.string() }))) }) });
  const changes = (await readPullNode(gateway, node, CHANGES, number)).timelineItems.nodes;
  if (!changes) throw incomplete(gateway.address);
  return changes[0]?.from;
}

/** Newest first, so one page holds any that is at the branch's tip. */
export async function listPullsFrom(gateway: Gateway, branch: string, sha: string): Promise<PullJson[]> {
  const parameters = { state: "all", head: `${gateway.address.owner}:${branch}` };
  return (await gateway.read(v.array(pullJson), `GET ${PULLS}`, parameters)).filter(({ head }) => head.sha === sha);
}
