import type { PullSubject } from "../store/subject.ts";
import { storedName } from "../store/subject.ts";
import { DroverError } from "../system/errors.ts";
import { readText, writeText } from "../system/files.ts";
import { digest } from "../system/hash.ts";
import { lockPath, tryLock, waitForLock } from "../system/lock.ts";

export class PullBusyError extends DroverError {}

/** The one lock of a pull request, for every command that acts on it. A second arrival is told who holds it. */
export function lockPull(repo: string, number: number | `task-${number}`, command: string): Disposable {
  const path = lockPath(`pull-${digest(repo).slice(0, 12)}-${number}`);
  const lock = tryLock(path);
  if (!lock)
    throw new PullBusyError(
      `${typeof number === "number" ? `#${number}` : "This task"} is being worked on by ${readText(`${path}.holder`) ?? "another drover"}.`,
    );
  using held = new DisposableStack();
  held.use(lock);
  writeText(
    `${path}.holder`,
    `"drover ${command}" (process ${process.pid}, since ${new Date().toTimeString().slice(0, 8)})`,
  );
  return held.move();
}

/** Held from the last reading of the approval until the forge has answered, so that a withdrawal sees what came of it. */
export function lockMergeCall(subject: PullSubject, stop: AbortSignal): Promise<Disposable> {
  return waitForLock(lockPath(`merge-call-${digest(subject.repo, storedName(subject)).slice(0, 12)}`), stop);
}
