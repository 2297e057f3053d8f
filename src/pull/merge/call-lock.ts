import { storedName } from "../../store/subject.ts";
import { digest } from "../../system/hash.ts";
import { lockPath, waitForLock } from "../../system/lock.ts";
import type { Session } from "../session.ts";

/** Held from the last reading of the approval until the forge has answered, so that a withdrawal sees what came of it. */
export function lockMergeCall({ subject }: Session, stop: AbortSignal): Promise<Disposable> {
  return waitForLock(lockPath(`merge-call-${digest(subject.repo, storedName(subject)).slice(0, 12)}`), stop);
}
