import { connect } from "../../forge/connect.ts";
import { pullHistory } from "../../pull/stored.ts";
import { shortSha } from "../../system/text.ts";
import { historyOf } from "../../task/task.ts";
import type { OpContext } from "../context.ts";
import { subjectOf } from "./subject.ts";
import type { Pushes } from "./types.ts";

/** Asks the forge who pushed, up to the head `sha`. With `after`, only since the branch was at that commit. */
export async function pushesOf({ store }: OpContext, key: string, sha: string, after?: string): Promise<Pushes> {
  const { repo, address, task, pull } = subjectOf(store, key);
  if (!pull) return { pushes: [], isWhole: true };
  const forge = await connect(address);
  const all = await forge.pushes(await forge.pull(pull.number));
  // The forge knows drover's pushes by the user's login.
  const own = new Set([
    ...pullHistory(store, repo, pull.number).flatMap((event) => (event.type === "pushed" ? [event.to] : [])),
    ...(task ? historyOf(store, task) : []).flatMap((event) => (event.type === "pushed" ? [event.sha] : [])),
  ]);
  const end = all.findLastIndex((push) => push.sha === sha);
  const untilHead = end < 0 ? all : all.slice(0, end + 1);
  const pushes = untilHead.slice(untilHead.findLastIndex((push) => push.sha === after) + 1).map((push) => {
    const byDrover = own.has(push.sha) && !push.forced;
    const text = `${byDrover ? "drover" : push.login} ${push.forced ? "force-pushed" : "pushed"} ${shortSha(push.sha)}`;
    return { at: push.at, text, byDrover };
  });
  return { pushes, isWhole: end >= 0 };
}
