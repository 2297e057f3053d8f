// Whose name and signature a commit gets. Git itself reads the settings, in the place where the user has them.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { DroverError } from "../system/errors.ts";
import { printable, sentence } from "../system/text.ts";
import { type Clone, holdsRepository } from "./clone.ts";
import { configEnvironment, Git, GitError, inGitFolder, outsideAnyRepository } from "./git.ts";

// Long enough to type a passphrase or touch a key.
const SIGNING_LIMIT_MS = 120_000;

export interface Author {
  name: string;
  /** As the user writes it. */
  address: string;
  /** The same in lower case. */
  email: string;
  signs: boolean;
  /** The clone or the settings that it comes from. */
  source: string;
  /** Reads those settings, and writes its objects to drover's own repository. */
  git: Git;
}

export interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
}

/** The user's settings do not allow a commit as theirs. No further try would help. */
export class CannotCommit extends DroverError {
  readonly remedy: string;

  constructor(
    readonly reason: string,
    fix: string,
  ) {
    const remedy = `${fix}, then retry this in "drover inbox".`;
    super(`${sentence(reason)}. ${remedy}`);
    this.remedy = remedy;
  }
}

function oneLine(stderr: string): string {
  return printable(stderr).replace(/\s+/g, " ").trim().slice(0, 300);
}

/** Nothing when git has no identity there. Settings that it cannot read may ask for a signature, so they throw. */
async function authorOf(git: Git, source: string): Promise<Author | undefined> {
  const [ident, signing] = await Promise.all([
    git.attempt(["var", "GIT_AUTHOR_IDENT"]),
    git.attempt(["config", "--type=bool", "--default=false", "commit.gpgsign"]),
  ]);
  if (signing.exitCode !== 0)
    throw new CannotCommit(`git cannot read its settings in ${source} (${oneLine(signing.stderr)})`, "Mend them");
  const [, name = "", address] = /^(.*) <(.+)>/.exec(ident.stdout) ?? [];
  if (!address) return undefined;
  return { name, address, email: address.toLowerCase(), signs: signing.stdout.trim() === "true", source, git };
}

/** Whoever commits in a clone of the user's. That clone gains no object, and none of its hooks runs. */
export async function authorIn(folder: string, into: Clone): Promise<Author | undefined> {
  if (!holdsRepository(folder)) return undefined;
  const env = { ...outsideAnyRepository(), GIT_OBJECT_DIRECTORY: join(into.commonDir, "objects") };
  return authorOf(new Git(folder, existsSync(join(folder, ".git")) ? env : inGitFolder(folder, env)), folder);
}

function gitWith({ commonDir }: Clone, settings: Record<string, string>): Git {
  return new Git(commonDir, configEnvironment(settings, inGitFolder(commonDir)));
}

export function globalAuthor(into: Clone): Promise<Author | undefined> {
  return authorOf(gitWith(into, {}), "your global git settings");
}

/** Whoever commits by the global settings, and by each file that their `includeIf` adds for some clones. */
export async function authorsInSettings(into: Clone): Promise<Author[]> {
  const listing = ["config", "-z", "--show-origin", "--type=path", "--get-regexp", String.raw`^includeif\..*\.path$`];
  const { exitCode, stdout, stderr } = await into.git.attempt(listing);
  if (exitCode > 1) throw new GitError(`git config failed: ${stderr.trim()}`);
  const files = [...stdout.matchAll(/file:([^\0]+)\0[^\n\0]+\n([^\0]+)\0/g)].map(([, origin = "", path = ""]) =>
    resolve(into.commonDir, dirname(origin), path),
  );
  const authors = await Promise.all([
    globalAuthor(into),
    ...files.map((file) => authorOf(gitWith(into, { "include.path": file }), file)),
  ]);
  return authors.flatMap((author) => author ?? []);
}

/** For a commit that is never pushed. */
export function nobody(into: Clone): Author {
  const [name, email] = ["drover", "drover@localhost"];
  const git = gitWith(into, { "user.name": name, "user.email": email });
  return { name, address: email, email, signs: false, source: name, git };
}

export async function commitAs(
  { git, signs, source }: Author,
  { tree, parents, message }: NewCommit,
  signal?: AbortSignal,
): Promise<string> {
  const args = ["commit-tree", ...(signs ? ["-S"] : []), ...parents.flatMap((parent) => ["-p", parent]), tree];
  if (!signs) return git.run(args, { stdin: message, signal });
  const { exitCode, stdout, stderr } = await git.attempt(args, { stdin: message, signal, timeout: SIGNING_LIMIT_MS });
  signal?.throwIfAborted();
  if (exitCode === 0) return stdout.trim();
  const said = oneLine(stderr) || "no signature came in time";
  throw new CannotCommit(
    `the settings of ${source} ask for signed commits, and signing fails (${said})`,
    'Unlock or mend the key, so that "git commit -S" works without asking',
  );
}

/** Signs a commit that nothing keeps, and throws `CannotCommit` if that fails. */
export async function proveSigning(author: Author, signal: AbortSignal): Promise<void> {
  if (!author.signs) return;
  const tree = await author.git.run(["hash-object", "-w", "-t", "tree", "/dev/null"]);
  await commitAs(author, { tree, parents: [], message: "A test of signing\n" }, signal);
}
