import { type BaseConfig, readBaseConfig } from "../../check/base-config.ts";
import type { Snapshot } from "../../forge/progress.ts";
import type { PullCommits } from "../../repo/hosted.ts";
import type { Session } from "../session.ts";
import { readShape, type Shape } from "./shape.ts";

interface Read {
  commits: PullCommits;
  shape: Shape;
  baseConfig: BaseConfig | undefined;
}

const lastRead = new WeakMap<Session, Read>();

/** Fetches the head and the base, and reads what follows from them alone. A session does so once for each pair. */
export async function readCommits(
  session: Session,
  { pull, baseSha }: Pick<Snapshot, "pull" | "baseSha">,
  dryRun: boolean,
): Promise<Read> {
  const { hosted } = session;
  const last = lastRead.get(session);
  const onSameBase = last?.commits.base.sha === baseSha ? last : undefined;
  if (onSameBase?.commits.head.sha === pull.head.sha) return onSameBase;
  const commits = await hosted.fetchPull(pull, baseSha);
  const [shape, baseConfig] = await Promise.all([
    readShape(hosted.clone, commits),
    onSameBase ? onSameBase.baseConfig : readBaseConfig(hosted, commits.base, dryRun),
  ]);
  const read = { commits, shape, baseConfig };
  lastRead.set(session, read);
  return read;
}
