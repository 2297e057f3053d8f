import type { Passage } from "../../change/decide.ts";
import { heldKey, nextStepOf } from "../../change/decide.ts";
import { MINUTE_MS } from "../../system/time.ts";
import type { Opinion } from "../decision.ts";
import type { Candidate } from "../event-schema.ts";
import { eventsOf, outstanding, pushedCandidates, sinceRetry } from "../events.ts";
import type { Facts } from "../facts.ts";

function opinionOn(candidate: Candidate, passage: Omit<Passage, "sha">): Opinion {
  const next = nextStepOf({ sha: candidate.to, ...passage }, "A repair");
  return next.step === "ask" ? { needs: [next.entry] } : { action: { type: next.step, candidate } };
}

/** A commit of drover's that is on its way to the branch. While there is one, no other repair starts. */
export function onDelivery({ seen, history }: Facts): Opinion {
  const head = seen.pull.head.sha;
  const candidate = outstanding(history);
  if (candidate && seen.outstandingLanded) return { action: { type: "push", candidate } };
  if (candidate?.from === head) {
    const refusal = eventsOf(sinceRetry(history), "refused").findLast(({ to }) => to === candidate.to);
    return opinionOn(candidate, { passed: true, refusal });
  }

  const lastPush = eventsOf(history, "pushed").at(-1);
  if (lastPush && pushedCandidates(history).at(-1)?.from === head && seen.now - lastPush.at < MINUTE_MS) {
    return { waits: ["the forge to show the new commit"], wakeAt: seen.now };
  }

  const held = eventsOf(history, "held").at(-1);
  if (held?.candidate.from !== head) return {};
  const { to } = held.candidate;
  const key = heldKey(to);
  const later = history.filter(({ id }) => id > held.id);
  if (
    later.some(
      (event) =>
        event.type === "prepared" || event.type === "dropped" || (event.type === "discarded" && event.key === key),
    )
  )
    return {};
  return opinionOn(held.candidate, {
    held: { objections: held.objections, detail: `${held.candidate.summary}\n\n${held.diff}` },
    accepted: eventsOf(later, "accepted").some((event) => event.to === to),
  });
}
