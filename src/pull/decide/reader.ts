import { REVIEW_CONTEXT } from "../../config/names.ts";
import { someOf } from "../../system/text.ts";
import type { Opinion } from "../decision.ts";
import { approvalIn, wasDiscarded } from "../events.ts";
import type { Facts } from "../facts.ts";
import { notice, requires, satisfies } from "./checks.ts";

/** What someone who can only read the repository has to leave to a maintainer. */
export function onReadOnly({ seen, history }: Facts): Opinion {
  if (!seen.readOnly) return {};
  if (approvalIn(history)) {
    const reason = "you can only read this repository, so a maintainer has to merge it";
    return { action: { type: "end-approval", reason } };
  }
  const key = `unposted:${seen.pull.head.sha}` as const;
  const unposted = [seen.validation?.context ?? "", REVIEW_CONTEXT].filter(
    (context) => context && requires(seen, context) && !seen.checks.some(({ name }) => satisfies(name, context)),
  );
  if (unposted.length === 0 || wasDiscarded(history, key)) return {};
  const title = `${seen.pull.base.branch} requires ${someOf(unposted)}, which only a maintainer's drover can post`;
  return { asides: [notice(key, title)] };
}
