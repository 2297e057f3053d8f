import { posix } from "node:path";
import { bun, npm, pnpm, yarn } from "./node.ts";
import { bundler, cargo, cocoapods, composer, goSum, nix } from "./others.ts";
import type { LockedPackage, Reader } from "./package.ts";
import { pipenv, poetry, uv } from "./python.ts";

export type { LockedPackage };

const READERS: Map<string, Reader> = new Map([
  ["package-lock.json", npm],
  ["npm-shrinkwrap.json", npm],
  ["pnpm-lock.yaml", pnpm],
  ["yarn.lock", yarn],
  ["bun.lock", bun],
  ["Cargo.lock", cargo],
  ["go.sum", goSum],
  ["uv.lock", uv],
  ["poetry.lock", poetry],
  ["Pipfile.lock", pipenv],
  ["Gemfile.lock", bundler],
  ["gems.locked", bundler],
  ["composer.lock", composer],
  ["Podfile.lock", cocoapods],
  ["flake.lock", nix],
]);

/** Whether `readLockfile` knows files of this name. */
export function isLockfile(path: string): boolean {
  return READERS.has(posix.basename(path));
}

/**
 * The packages that a lockfile pins, in its own order, or nothing for an unknown or unparseable file. One that is
 * installed in several places may be listed for each. A Node project's own packages are left out.
 */
export function readLockfile(path: string, text: string): LockedPackage[] | undefined {
  try {
    return READERS.get(posix.basename(path))?.(text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n"));
  } catch {
    return undefined;
  }
}
