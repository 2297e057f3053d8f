// The tools that `--allow-push` adds.

import * as v from "valibot";
import { babysit, babysitInput } from "../../ops/babysit.ts";
import { openInput, openPull } from "../../ops/open.ts";
import { shortSha } from "../../system/text.ts";
import { ADDS, defineTool, described } from "../tool.ts";
import { itemsIn, itemsInWords, ONLY_THE_USER } from "./status.ts";

const { base, title, body } = openInput.entries;

export const openTool = defineTool(
  {
    title: described(title, "By default, the first commit's subject"),
    body: described(body, "The description"),
    base: described(base, "The branch to merge into; by default the one that this is built on"),
  },
  {
    name: "open",
    description:
      "Check HEAD in drover's sandbox and, if it passes, push the current branch and open a draft pull request, or " +
      "update its own. Only what is committed is pushed.",
    annotations: ADDS,
    async call(context, input) {
      const result = await openPull(context, input);
      if (result.outcome !== "opened") throw new Error("The pull request was only planned");
      const { pr, url, sha, created, movedTo, wasRefused } = result;
      const error = wasRefused ? "The pull request is open, but the forge did not take its status." : undefined;
      return { pr, url, sha, created, movedTo, error, next: "Give the user the url." };
    },
    inWords: ({ created, url, sha, error }) => [`${created ? "Opened" : "Updated"} ${url} at ${shortSha(sha)}`, error],
  },
);

const { number, only } = babysitInput.entries;

export const babysitTool = defineTool(
  {
    pr: described(number, "The pull request; by default the current branch's"),
    only: described(only, "Repair only these kinds of problem"),
    waitSeconds: described(
      v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(7200)), 600),
      "How long to wait for CI. With 0, it does only what can be done now.",
    ),
  },
  {
    name: "babysit",
    description:
      "Repair a pull request's CI, comments and conflicts with drover's own agent, and push the repairs, until it is " +
      "green or needs the user. It costs the user money. It never merges.",
    annotations: ADDS,
    async call(context, { pr: number, only, waitSeconds }) {
      const report = await babysit(context, { number, only, timeout: waitSeconds * 1000 });
      const { pr, url, sha, base, state, reason, needs, isClear } = report;
      const next = [
        needs.length > 0 && ONLY_THE_USER,
        state === "waiting" && "Call babysit again to go on waiting.",
        isClear && state !== "merged" && "Only the user merges it.",
        `drover pushes from its own copy, so pull if your branch lacks ${shortSha(sha)}.`,
      ];
      return { pr, url, sha, base, state, reason, ...itemsIn(needs), next: next.filter(Boolean).join(" ") };
    },
    inWords: (data) => [`#${data.pr} at ${shortSha(data.sha)}: ${data.state}, ${data.reason}`, ...itemsInWords(data)],
  },
);
