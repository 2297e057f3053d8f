import { prepareBrief } from "../../review/brief.ts";
import { JUDGES } from "../../review/findings.ts";
import { postReview } from "../../review/post/post.ts";
import { headline } from "../../review/report.ts";
import { review } from "../../review/review.ts";
import { pullTarget } from "../../review/target.ts";
import type { Scene } from "../observe/observe.ts";
import type { Session } from "../session.ts";

export async function reviewHead(session: Session, { seen }: Scene, mostUsd: number): Promise<void> {
  const { hosted, options } = session;
  const agent = await session.agent();
  session.record({ type: "started", what: "review", head: seen.pull.head.sha });
  const brief = await prepareBrief(await pullTarget(hosted, seen.pull, seen.baseSha), agent);
  const dynamicSkip = Boolean(options.choices.dynamicSkip);
  const { report } = await review(brief, agent, {
    judges: JUDGES,
    force: false,
    dynamicSkip,
    mostUsd,
    signal: options.interrupt.stop,
    emit: () => {},
  });
  options.interrupt.stop.throwIfAborted();
  options.say(headline(report));
  await postReview(hosted, session.number, report, brief.change.files, agent.secrets);
}
