// What has become of a pull request's base.
import type { Gateway } from "../http/gateway.ts";
import { incomplete } from "../http/graphql.ts";
import { PULLS, type PullJson } from "../rest-forge.ts";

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
  const { owner, name } = gateway.address;
  type Data = { repository: { pullRequest: { timelineItems: { nodes: { from: string }[] | null } } | null } | null };
  const { repository } = await gateway.graphql<Data>(CHANGES, { owner, name, number });
  const changes = repository?.pullRequest?.timelineItems.nodes;
  if (!changes) throw incomplete(gateway.address);
  return changes[0]?.from;
}

/** Newest first, so one page holds any that is at the branch's tip. */
export async function listPullsFrom(gateway: Gateway, branch: string, sha: string): Promise<PullJson[]> {
  const parameters = { state: "all", head: `${gateway.address.owner}:${branch}` };
  return (await gateway.request<PullJson[]>(`GET ${PULLS}`, parameters)).data.filter(({ head }) => head.sha === sha);
}
