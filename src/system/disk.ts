import { existsSync, statfsSync } from "node:fs";
import { DroverError } from "./errors.ts";
import { cacheDir, stateDir } from "./paths.ts";

const LEAST_BYTES = 1 << 20;

/** Throws if the state or cache folder's disk is full. */
export function requireRoom(): void {
  for (const folder of [stateDir(), cacheDir()].filter((path) => existsSync(path))) {
    const { blocks, bavail, bsize } = statfsSync(folder);
    // Some network file systems report no size at all.
    if (blocks > 0 && bavail * bsize < LEAST_BYTES) throw new DroverError(`The disk that holds ${folder} is full.`);
  }
}
