// A limit on money that is used up, as an inbox item.

import { LIMIT_NAMES, type LimitName } from "../config/names.ts";
import type { Balance } from "../run/budget.ts";
import { describeUsedUp, isUsedUp } from "../run/budget.ts";
import type { Subject } from "../store/subject.ts";
import { dollars } from "../system/text.ts";
import type { InboxEntry } from "./inbox-entry.ts";
import { limitReached } from "./inbox-entry.ts";

/** Nothing while there is money, even if other work has reserved it. */
export function lackOfMoney(balances: Balance[], subject: Pick<Subject, "kind">): InboxEntry | undefined {
  const usedUp = balances.find(isUsedUp);
  return usedUp && limitReached(`${usedUp.name}-money`, describeUsedUp(usedUp, subject));
}

/** The limit on money that an entry is about, if any. */
export function moneyLimitOf({ key }: InboxEntry): LimitName | undefined {
  return LIMIT_NAMES.find((name) => key === `cap:${name}-money`);
}

export function describeRaise({ limit, usd }: { limit: LimitName; usd: number }): string {
  return `You allowed ${dollars(usd)} more ${{ pull: "for this change", day: "for the day", review: "for the review" }[limit]}`;
}
