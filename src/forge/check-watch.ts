// Notices a red check between two looks. It only says when to look: nothing is decided from its answers.

import * as v from "valibot";
import { etagOf, sendIfChanged } from "./http/etags.ts";
import { parsedAnswer, unless } from "./http/failures.ts";
import type { Gateway, Parameters, Route } from "./http/gateway.ts";
import { itemsUnder } from "./http/pages.ts";
import type { CheckWatch } from "./progress.ts";
import { FORGE_TRAITS } from "./traits.ts";

/** Leaves half of 15 seconds for the look and for starting the repair. */
export const GLANCE_EVERY_MS = 8000;

/** GitHub calls a status's word `state`, Gitea `status`, and a check run has a `conclusion`. */
const resultJson = v.object({
  id: v.number(),
  state: v.nullish(v.string()),
  status: v.nullish(v.string()),
  conclusion: v.nullish(v.string()),
});
type ResultJson = v.InferOutput<typeof resultJson>;

/** One of the lists that hold a commit's results. */
export interface ResultList {
  route: Route;
  key: string;
  filter?: Parameters;
}

export const STATUSES: ResultList = { route: "GET /repos/{owner}/{repo}/commits/{sha}/status", key: "statuses" };

/** Only those that have ended, so that a job which starts leaves the answer as it was. */
export const CHECK_RUNS: ResultList = {
  route: "GET /repos/{owner}/{repo}/commits/{sha}/check-runs",
  key: "check_runs",
  filter: { status: "completed" },
};

/** A cancelled job counts, since GitHub reports one that timed out so. */
function isRed({ conclusion, state, status }: ResultJson): boolean {
  return !["success", "neutral", "skipped", "pending"].includes(conclusion ?? state ?? status ?? "");
}

export class ListWatch implements CheckWatch {
  turnedRed = false;
  private readonly reds = new Set<string>();
  private readonly pages = new Map<string, { etag: string | undefined; isFull: boolean }>();

  constructor(
    private readonly gateway: Gateway,
    readonly sha: string,
    private lists: ResultList[],
  ) {}

  async glance(): Promise<number> {
    let answered = 0;
    for (const list of this.lists) {
      const count = await unless([403], this.read(list));
      // A fine-grained token may not read check runs, and each refusal costs quota.
      if (count === undefined) this.lists = this.lists.filter((other) => other !== list);
      answered += count ?? 1;
    }
    return answered;
  }

  private async read({ route, key, filter }: ResultList): Promise<number> {
    const { gateway, sha } = this;
    const { pageSize } = FORGE_TRAITS[gateway.address.kind];
    for (let page = 1, answered = 0; ; page++) {
      const name = `${key} ${page}`;
      const answer = await sendIfChanged(
        (conditions) => gateway.attempt(route, { sha, ...filter, ...pageSize, page, ...conditions }),
        this.pages.get(name)?.etag,
      );
      if (answer) {
        answered++;
        const results = parsedAnswer(itemsUnder(key, resultJson), answer.data, gateway.address, route);
        const before = this.reds.size;
        for (const { id } of results.filter(isRed)) this.reds.add(`${key} ${id}`);
        this.turnedRed ||= this.reds.size > before;
        this.pages.set(name, { etag: etagOf(answer), isFull: Object.values(pageSize).includes(results.length) });
      }
      if (!this.pages.get(name)?.isFull) return answered;
    }
  }
}
