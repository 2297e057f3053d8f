// Apart from posting, which has to start fast and so loads no schema.

import * as v from "valibot";
import type { DatedStatus, StatusState } from "./forge.ts";
import { answered } from "./http/failures.ts";
import type { Gateway } from "./http/gateway.ts";
import { itemsUnder } from "./http/pages.ts";
import { lacksCommit } from "./statuses.ts";

const STATES: readonly StatusState[] = ["pending", "success", "failure", "error"];

const statusJson = v.object({
  context: v.string(),
  description: v.nullish(v.string()),
  created_at: v.nullish(v.string()),
  /** GitHub's name for it. */
  state: v.nullish(v.string()),
  /** Gitea's. */
  status: v.nullish(v.string()),
});

/** A commit that the forge does not have has no statuses. A state that drover does not know reads as `error`. */
export async function latestStatuses(gateway: Gateway, sha: string): Promise<DatedStatus[]> {
  try {
    const statuses = await gateway.list(
      itemsUnder("statuses", statusJson),
      "GET /repos/{owner}/{repo}/commits/{sha}/status",
      { sha },
    );
    return statuses.map(({ context, description, state, status, created_at }) => ({
      context,
      state: STATES.find((known) => known === (state ?? status)) ?? "error",
      description: description ?? "",
      at: Date.parse(created_at ?? "") || 0,
    }));
  } catch (error) {
    if (!answered(error, 404) && !lacksCommit(error)) throw error;
    // A repository that the token cannot see is a 404 too, and must stay an error.
    await gateway.request("GET /repos/{owner}/{repo}");
    return [];
  }
}
