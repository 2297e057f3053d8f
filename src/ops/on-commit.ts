// The check that a commit starts, which nobody waits for.
import { joinersOf } from "../dispatch/join.ts";
import { type Clone, openClone } from "../git/clone.ts";
import { logInBackground } from "../run/background.ts";
import { destinationsOf, forgetUnposted } from "../store/statuses.ts";
import type { Store } from "../store/store.ts";
import { messageOf } from "../system/errors.ts";
import { digest } from "../system/hash.ts";
import { lockPath, waitForLock } from "../system/lock.ts";
import { Presence } from "../system/presence.ts";
import { check } from "./check.ts";
import type { OpContext } from "./context.ts";
import type { NewCommit } from "./post-commit.ts";

const POLL_MS = 250;

/** A branch that has been renamed or deleted has not moved on. */
async function hasMovedOn({ git }: Clone, { sha, ref }: NewCommit): Promise<boolean> {
  const tip = await git.attempt(["rev-parse", "--quiet", "--verify", ref]);
  return tip.exitCode === 0 && tip.stdout.trim() !== sha;
}

/** Someone waits for it, or a forge does. */
async function isAwaited(store: Store, { git }: Clone, { sha }: NewCommit): Promise<boolean> {
  if (new Presence().has(joinersOf(sha)) || destinationsOf(store, sha).some(Boolean)) return true;
  return (await git.attempt(["for-each-ref", "--count=1", `--points-at=${sha}`, "refs/remotes"])).stdout !== "";
}

async function checkUntilOvertaken(context: OpContext, made: NewCommit): Promise<string> {
  const clone = await openClone(context.cwd);
  // The check of the commit before ends first, so that this one gets its checkout and installs.
  const branch = digest(made.ref === "HEAD" ? clone.gitDir : clone.commonDir, made.ref).slice(0, 16);
  using turn = new DisposableStack();
  turn.use(await waitForLock(lockPath(`on-commit-${branch}`)));

  const overtaken = new AbortController();
  async function look(): Promise<void> {
    if (!(await hasMovedOn(clone, made))) return;
    if (await isAwaited(context.store, clone, made)) turn.dispose();
    else overtaken.abort();
  }
  await look();
  if (overtaken.signal.aborted) return "overtaken";

  const { stop, hurry } = context.interrupt();
  const interrupt = { stop: AbortSignal.any([stop, overtaken.signal]), hurry };
  const looks = setInterval(look, POLL_MS);
  const { runId, result, wasInterrupted } = await check(
    { ...context, interrupt: () => interrupt },
    { revision: made.sha, background: true },
  ).finally(() => clearInterval(looks));
  if (!wasInterrupted || !overtaken.signal.aborted) return result.description;
  // Or the commit would show an error once it was pushed, below the newer one.
  forgetUnposted(context.store, runId);
  return "overtaken";
}

export async function checkNewCommit(context: OpContext, made: NewCommit): Promise<void> {
  const outcome = await checkUntilOvertaken(context, made).catch(messageOf);
  logInBackground(`${made.sha}: on commit: ${outcome}`);
}
