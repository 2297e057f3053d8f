import { parentOf } from "../decide/stack.ts";
import { Session } from "../session.ts";
import { carryOut, type Decided, look } from "../step.ts";

export interface Member extends Decided {
  session: Session;
}

/** A look from which to approve: if the parent has landed, the pull request follows it first. */
export async function lookToApprove(session: Session, dryRun: boolean = false): Promise<Member> {
  for (;;) {
    const seen = await look(session, dryRun);
    if (dryRun || seen.decision.action?.type !== "retarget") return { ...seen, session };
    await carryOut(session, seen);
  }
}

/** The pull request and the open ones below it, in the order in which they would land. */
export async function membersOf(top: Member, dryRun: boolean = false): Promise<Member[]> {
  const members = [top];
  for (let upper = top; ; ) {
    const parent = upper.facts && parentOf(upper.facts.seen);
    if (parent?.state !== "open" || members.some(({ session }) => session.number === parent.number)) return members;
    upper = await lookToApprove(new Session(top.session.hosted, parent.number, top.session.options), dryRun);
    members.unshift(upper);
  }
}
