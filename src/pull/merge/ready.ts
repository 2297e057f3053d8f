import type { Scene } from "../observe/observe.ts";
import type { Session } from "../session.ts";

/** The draft's runs are recorded first, so that even after a crash none of them passes for a real one. */
export async function markReady(session: Session, { seen: { pull, checks } }: Scene): Promise<void> {
  const runs = [...new Set(checks.flatMap(({ job }) => job?.run ?? []))];
  session.record({ type: "readying", head: pull.head.sha, runs });
  await session.forge.markReady(session.number);
  session.record({ type: "readied" });
}
