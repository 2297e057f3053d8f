// Which tracked files CI's commands open, by access times, so that the benchmark need not take drover's word for it.
import assert from "node:assert/strict";
import { lstatSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "../../test/support/world.ts";

const LONG_AGO = new Date(1e12);

function forget(file: string): void {
  utimesSync(file, LONG_AGO, lstatSync(file).mtime);
}

/** A file that was removed counts as read. */
function wasRead(file: string): boolean {
  return lstatSync(file, { throwIfNoEntry: false })?.atimeMs !== LONG_AGO.getTime();
}

/** Returns a function that lists the files opened since. Where access times are not kept, that is all of them. */
export async function watchReads(checkout: Repo): Promise<() => string[]> {
  const inside = (path: string) => join(checkout.dir, path);
  const listed = (await checkout.git("ls-files", "-z")).split("\0").filter(Boolean);
  const paths = listed.filter((path) => lstatSync(inside(path)).isFile());
  const probe = inside(".git/HEAD");
  forget(probe);
  assert(!wasRead(probe), "access times cannot be set here");
  readFileSync(probe);
  if (!wasRead(probe)) return () => paths;
  for (const path of paths) forget(inside(path));
  return () => paths.filter((path) => wasRead(inside(path)));
}
