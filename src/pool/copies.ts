// A worker's copies of repositories, and each job's view of one.
import { copyFileSync, existsSync, mkdirSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Clone } from "../git/clone.ts";
import { Git, inGitFolder } from "../git/git.ts";
import { pruneCaches } from "../run/prune.ts";
import { emptyWorkspaces, repositoryName } from "../run/workspace.ts";
import type { Store } from "../store/store.ts";
import { DroverError } from "../system/errors.ts";
import { kilobytesIn } from "../system/exec.ts";
import { namesIn, physical, readText, remove, writeText } from "../system/files.ts";
import { digest, newId } from "../system/hash.ts";
import { tryLock, waitForLock } from "../system/lock.ts";
import { cacheDir } from "../system/paths.ts";
import { type Order, read, tagsSchema } from "./protocol.ts";
import { type Ask, Receiver } from "./receive.ts";

export interface View extends Disposable {
  clone: Clone;
}

function copiesDir(): string {
  return join(physical(cacheDir()), "pool");
}

/** Checks can read all the objects in theirs, so members' work, their agents' and strangers' are kept apart. */
function copyFor({ repo, sha, trusted, isStrangers, history }: Order): string {
  const kind = digest(repo, sha.length, trusted, isStrangers, history.shallow, history.partial).slice(0, 16);
  return join(copiesDir(), kind, repositoryName(repo).replace(/^\./, "_"));
}

async function tagsIn(copy: string, { history }: Order, ask: Ask): Promise<string> {
  const known = readText(join(copy, "tags", history.tags));
  if (known !== undefined) return known;
  const answer = history.tags === digest("") ? "" : await new Response(await ask({ about: "tags" })).text();
  const tags = read(tagsSchema, { string: () => JSON.stringify(answer) });
  if (tags === undefined || digest(tags) !== history.tags) throw new DroverError("It could not read the list of tags.");
  return tags;
}

/** Returns the refs, as `packed-refs` has them. */
async function fill(copy: string, order: Order, ask: Ask): Promise<string> {
  const { sha, config, history } = order;
  const commits = config && "from" in config ? [sha, config.from] : [sha];
  const tags = await tagsIn(copy, order, ask);
  const refs = [history.branches, tags].filter(Boolean).join("\n");
  const receipt = join(copy, "received", digest(commits, refs));
  if (existsSync(receipt)) return refs;
  // Where a shallow clone ends comes only with the longer list.
  await new Receiver(copy, ask).receive(commits, refs.match(/^\w+/gm) ?? [], history.shallow ? [] : order.near);
  writeText(join(copy, "tags", history.tags), tags);
  writeText(receipt, "");
  return refs;
}

/** A clone with the job's commit, and the refs that its member has. Checkouts go by the copy, so they stay warm. */
export async function openView(order: Order, ask: Ask, signal: AbortSignal): Promise<View> {
  const copy = copyFor(order);
  using _filling = await waitForLock(`${dirname(copy)}.lock`, signal);
  const refs = await fill(copy, order, ask);
  const gitDir = join(copy, "views", newId());
  using held = new DisposableStack();
  held.defer(() => remove(gitDir));
  held.use(tryLock(join(gitDir, "lock")));
  mkdirSync(join(gitDir, "refs"));
  writeText(join(gitDir, "objects/info/alternates"), `${join(copy, "objects")}\n`);
  writeText(join(gitDir, "packed-refs"), refs && `${refs}\n`);
  for (const name of ["HEAD", "config", "shallow"])
    if (existsSync(join(copy, name))) copyFileSync(join(copy, name), join(gitDir, name));
  utimesSync(dirname(copy), new Date(), new Date());
  if (order.cold) emptyCheckouts(copy);
  const clone = { git: new Git(gitDir, inGitFolder(gitDir)), gitDir, commonDir: copy, waysToFetch: () => [] };
  const kept = held.move();
  return { clone, [Symbol.dispose]: () => kept.dispose() };
}

function emptyCheckouts(copy: string): void {
  for (const use of ["check", "confined"] as const) emptyWorkspaces(copy, use);
}

/** Drops those of jobs that were killed. Returns whether any is in use. */
function hasLiveViews(copy: string): boolean {
  for (const id of namesIn(join(copy, "views"))) {
    using lock = tryLock(join(copy, "views", id, "lock"));
    if (lock) remove(join(copy, "views", id));
  }
  return namesIn(join(copy, "views")).length > 0;
}

/** Keeps copies and checkouts together under the limit. Copies get half of it at most, the last used first. */
export async function tidyCopies(store: Store, limitKilobytes: number): Promise<void> {
  const folders = namesIn(copiesDir()).flatMap((name) => (name.endsWith(".lock") ? [] : join(copiesDir(), name)));
  let taken = 0;
  for (const folder of folders.sort((a, b) => Bun.file(b).lastModified - Bun.file(a).lastModified)) {
    const size = await kilobytesIn(folder);
    using lock = tryLock(`${folder}.lock`);
    const copy = join(folder, namesIn(folder)[0] ?? "");
    if (!lock || hasLiveViews(copy) || taken + size <= limitKilobytes / 2) taken += size;
    else {
      emptyCheckouts(copy);
      remove(folder);
    }
  }
  await pruneCaches(store, taken);
}
