// Node, TypeScript and the bundlers look for a package in every folder above the file that imports it, and npm for a
// program. None can be told to stop at the checkout.
import { join } from "node:path";
import type { Clone } from "../../git/clone.ts";
import { GitError } from "../../git/git.ts";
import { ancestorsOf, Tree } from "../../git/tree.ts";
import { DroverError } from "../../system/errors.ts";
import { physical, readText } from "../../system/files.ts";
import { someOf } from "../../system/text.ts";
import { isFile, listed } from "../../system/user-paths.ts";
import { type NodeManifests, PACKAGE_NAME, readNodeManifests } from "./node-manifests.ts";

const IMPORT = `(from|import|require|types=)[ (\\\\]*["']${PACKAGE_NAME}`;
/** A package manager's word for running a program, its flags and the program: in a script, or in a list of words. */
const EXEC = `(npx|bunx|(npm|pnpm|yarn|bun)([ "',]+(exec|x))?)[ "',]+(-[-a-z]*[ "',]+)*[a-zA-Z0-9._-]+`;
const SHELL_COMMAND = "(^|[;&|(]|then |do |exec )[ \t]*[a-zA-Z0-9._-]+";
const CODE = [":/", ":(top,exclude)*.md"];

/** What the commit looks for by name. */
interface Wishes {
  imported: Set<string>;
  run: Set<string>;
}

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

async function wishesOf(clone: Clone, sha: string, { scripts }: NodeManifests): Promise<Wishes> {
  const [imports, executed, commands] = await Promise.all([
    search(clone, sha, IMPORT, CODE),
    search(clone, sha, EXEC, CODE),
    // A package's script hands its PATH on to these.
    scripts.length > 0 ? search(clone, sha, SHELL_COMMAND, [":/*.sh", ":/*Makefile"]) : "",
  ]);
  const scriptWords = scripts.flatMap((script) => script.replace(/\brun +\S+/g, "").split(/[\s;&|()"']+/));
  return {
    imported: new Set(Array.from(imports.matchAll(/["']((?:@[\w.-]+\/)?[\w.-]+)/g), ([, name = ""]) => name)),
    run: new Set([...scriptWords, ...(`${executed}${commands}`.match(/(?<![\w.-])[\w.-]+$/gm) ?? [])]),
  };
}

/** Declarations that are no module, or that reach beyond theirs, count in every file. */
function declaresGlobals(folder: string): boolean {
  const text = readText(join(folder, "index.d.ts")) ?? "";
  return !/^(import|export)\b/m.test(text) || /^[^\S\r\n]*(declare global|export as namespace)\b/m.test(text);
}

function suppliesTypes(folder: string, name: string, { types }: NodeManifests, { imported }: Wishes): boolean {
  if (!types || !name.startsWith("@types/")) return false;
  const own = name.slice("@types/".length);
  const subject = own.replace(/^(.+)__/, "@$1/");
  return imported.has(subject) || types.named.includes(own) || (types.all && declaresGlobals(join(folder, name)));
}

function strayPrograms(folder: string, manifests: NodeManifests, { run }: Wishes): string[] {
  const PATH = (process.env.PATH ?? "").replace(/[^:]*node_modules\/\.bin\/?(:|$)/g, "");
  return listed(join(folder, ".bin")).filter((name) => {
    const path = join(folder, ".bin", name);
    if (!run.has(name) || !isFile(path) || manifests.programs.has(name) || Bun.which(name, { PATH })) return false;
    // pnpm writes a script where the others make a link.
    const target = physical(path).includes("/.bin/") ? (readText(path) ?? "") : physical(path);
    const owners = target.matchAll(new RegExp(`(?:node_modules|basedir/\\.\\.)/(${PACKAGE_NAME})/`, "g"));
    return ![name, ...Array.from(owners, ([, owner = ""]) => owner)].some((one) => manifests.packages.has(one));
  });
}

/** Throws where a folder above the workspace has a package, a program or types that the commit uses and does not install. */
export async function rejectOuterModules(workspaceDir: string, clone: Clone, sha: string): Promise<void> {
  const folders = ancestorsOf(workspaceDir).map((above) => `${above}/node_modules`);
  const offers = folders
    .map((folder) => ({ folder, names: packagesIn(folder) }))
    .filter(({ names }) => names.length > 0);
  if (offers.length === 0) return;
  const manifests = await readNodeManifests(new Tree(clone.git, sha));
  const wishes = await wishesOf(clone, sha, manifests);
  const { builtinModules } = await import("node:module");
  for (const { folder, names } of offers) {
    const isUsed = (name: string): boolean =>
      (wishes.imported.has(name) && !builtinModules.includes(name)) || suppliesTypes(folder, name, manifests, wishes);
    const strays = [
      ...names.filter((name) => !manifests.packages.has(name) && isUsed(name)),
      ...strayPrograms(folder, manifests, wishes).map((name) => `the program ${name}`),
    ];
    if (strays.length === 0) continue;
    throw new DroverError(
      `${folder} lies above drover's checkout, and would supply ${someOf(strays)}, which the commit uses and does not install.\n` +
        "Add that to its package.json, move the folder, or set LOCAL_CHECK_CACHE_DIR to a folder that is not below it.",
    );
  }
}
