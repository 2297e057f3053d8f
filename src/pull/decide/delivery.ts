import { shortSha } from "../../system/text.ts";
import type { Opinion } from "../decision.ts";
import { eventsOf, outstanding, pushedCandidates, sinceRetry } from "../events.ts";
import { type Facts, MINUTE_MS } from "./facts.ts";

/** A commit of drover's that is on its way to the branch. While there is one, no other repair starts. */
export function onDelivery({ seen, history }: Facts): Opinion {
  const head = seen.pull.head.sha;
  const candidate = outstanding(history);
  if (candidate && seen.outstandingLanded) return { action: { type: "push", candidate } };
  if (candidate?.from === head) {
    const refusal = eventsOf(sinceRetry(history), "refused").findLast(({ to }) => to === candidate.to);
    if (!refusal) return { action: { type: "push", candidate } };
    const title = `The push of ${shortSha(candidate.to)} was refused`;
    return {
      needs: [
        { key: `refused:${candidate.to}`, kind: "refused", title, detail: refusal.message, commit: candidate.to },
      ],
    };
  }

  const lastPush = eventsOf(history, "pushed").at(-1);
  if (lastPush && pushedCandidates(history).at(-1)?.from === head && seen.now - lastPush.at < MINUTE_MS) {
    return { waits: ["the forge to show the new commit"], wakeAt: seen.now };
  }

  const held = eventsOf(history, "held").at(-1);
  if (held?.candidate.from !== head) return {};
  const { to } = held.candidate;
  const key = `change:${to}`;
  const later = history.filter(({ id }) => id > held.id);
  if (
    later.some(
      (event) =>
        event.type === "prepared" || event.type === "dropped" || (event.type === "discarded" && event.key === key),
    )
  )
    return {};
  if (eventsOf(later, "accepted").some((event) => event.to === to))
    return { action: { type: "gate", candidate: held.candidate } };
  const title = `A repair is held: ${held.objections.join("; ")}`;
  return { needs: [{ key, kind: "change", title, detail: `${held.candidate.summary}\n\n${held.diff}`, commit: to }] };
}
