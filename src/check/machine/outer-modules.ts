// Node, TypeScript and the bundlers look for a package in every folder above the file that imports it, and can't be told
// to stop at the checkout.
import { join } from "node:path";
import type { Clone } from "../../git/clone.ts";
import { GitError } from "../../git/git.ts";
import { ancestorsOf } from "../../git/tree.ts";
import { DroverError } from "../../system/errors.ts";
import { someOf } from "../../system/text.ts";
import { listed } from "./user-paths.ts";

const NAME = "(@[a-zA-Z0-9._-]+/)?[a-zA-Z0-9._-]+";
const IMPORT = `(from|import|require)[ (\\\\]*["']${NAME}`;
const MANIFESTS = ["*package.json", "*package-lock.json", "*pnpm-lock.yaml", "*yarn.lock", "*bun.lock"].map(
  (glob) => `:/${glob}`,
);

/** Tools leave folders such as .cache and empty scopes behind, which supply nothing. */
function packagesIn(folder: string): string[] {
  return listed(folder)
    .filter((name) => !name.startsWith("."))
    .flatMap((name) => (name.startsWith("@") ? packagesIn(join(folder, name)).map((one) => `${name}/${one}`) : name));
}

async function search({ git }: Clone, sha: string, pattern: string, paths: string[]): Promise<string> {
  const { exitCode, stdout, stderr } = await git.attempt(["grep", "-hoIE", "--no-color", pattern, sha, "--", ...paths]);
  if (exitCode > 1) throw new GitError(`git grep failed: ${stderr.trim()}`);
  return stdout;
}

/** Throws where a folder above the slot has a package that the commit imports, and that no manifest or lockfile names. */
export async function rejectOuterModules(slotDir: string, clone: Clone, sha: string): Promise<void> {
  const folders = ancestorsOf(slotDir).map((above) => `${above}/node_modules`);
  const offers = folders
    .map((folder) => ({ folder, names: packagesIn(folder) }))
    .filter(({ names }) => names.length > 0);
  if (offers.length === 0) return;
  const [imports, manifests] = await Promise.all([
    search(clone, sha, IMPORT, [":/", ":(top,exclude)*.md"]),
    search(clone, sha, NAME, MANIFESTS),
  ]);
  const imported = new Set(Array.from(imports.matchAll(/["']((?:@[\w.-]+\/)?[\w.-]+)/g), ([, name]) => name));
  const declared = new Set([...(await import("node:module")).builtinModules, ...manifests.split("\n")]);
  for (const { folder, names } of offers) {
    const strays = names.filter((name) => imported.has(name) && !declared.has(name));
    if (strays.length === 0) continue;
    throw new DroverError(
      `${folder} lies above drover's checkout, and would supply ${someOf(strays)}, which the commit imports and does not install.\n` +
        "Add that to its package.json, move the folder, or set LOCAL_CHECK_CACHE_DIR to a folder that is not below it.",
    );
  }
}
