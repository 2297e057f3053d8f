// Brings what a worker's copy lacks of a commit: history, files, submodules and Git LFS files.
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { usesLfs } from "../git/checkout/checkout.ts";
import { describeSubmodules } from "../git/checkout/submodules.ts";
import { Git, inGitFolder } from "../git/git.ts";
import { Mode, Tree } from "../git/tree.ts";
import { DroverError } from "../system/errors.ts";
import { namesIn, readText, writeText } from "../system/files.ts";
import { lfsPath } from "./cargo.ts";
import { ancestorsSchema, type Question, read, type Within } from "./protocol.ts";

export type Ask = (question: Question) => Promise<ReadableStream<Uint8Array>>;

const MOST_PACKS = 50;
const MOST_BOUNDS = 20;
const MOST_NAMED = 5000;

/** A bare repository with no refs, from which nothing is ever collected. So a commit in it has its history. */
export class Receiver {
  private readonly git: Git;

  constructor(
    private readonly gitDir: string,
    private readonly ask: Ask,
    private readonly within: Within = [],
  ) {
    this.git = new Git(gitDir, inGitFolder(gitDir));
  }

  /** `commits` come with all their files, and `more` with their history. `near` are ancestors of the first. */
  async receive(commits: string[], more: string[] = [], near: string[] = []): Promise<void> {
    await this.create(commits[0] ?? "");
    await this.receiveHistory([...commits, ...more], commits, near);
    for (const sha of commits) {
      await this.receiveMissing(sha);
      await Promise.all([this.receiveLfs(sha), this.receiveSubmodules(sha)]);
    }
    if (namesIn(join(this.gitDir, "objects/pack")).filter((name) => name.endsWith(".pack")).length > MOST_PACKS)
      await this.git.attempt(["repack", "-adkqn", "--no-write-bitmap-index"]);
  }

  private async create(sha: string): Promise<void> {
    if (existsSync(join(this.gitDir, "objects/pack"))) return;
    mkdirSync(this.gitDir, { recursive: true, mode: 0o700 });
    const format = sha.length === 64 ? "sha256" : "sha1";
    await this.git.run(["init", "--quiet", "--bare", "--template=", `--object-format=${format}`]);
  }

  private async held(ids: string[]): Promise<Set<string>> {
    const listed = await this.git.run(["cat-file", "--batch-check"], { stdin: `${ids.join("\n")}\n` });
    return new Set(listed.match(/^\w+(?= \w+ \d+$)/gm));
  }

  private async receiveHistory(wanted: string[], commits: string[], near: string[]): Promise<void> {
    const { within, gitDir } = this;
    const held = await this.held([...near, ...wanted]);
    const of = [...new Set(wanted).difference(held)];
    if (of.length === 0) return;
    const but = [...held].slice(0, MOST_BOUNDS);
    if (near.some((sha) => held.has(sha))) return this.unpack({ about: "history", within, of, but });
    const answer = await new Response(await this.ask({ about: "ancestors", within, of: commits })).text();
    const ancestors = read(ancestorsSchema, { string: () => answer });
    if (!ancestors) throw new DroverError("It could not read the list of the commit's ancestors.");
    const known = await this.held(ancestors.some);
    const nearest = ancestors.some.filter((sha) => known.has(sha)).slice(0, commits.length + 1);
    if (ancestors.partial) writeText(join(gitDir, "partial"), "");
    await this.unpack({ about: "history", within, of, but: [...new Set([...nearest, ...but])] });
    if (ancestors.shallow.length === 0) return;
    const before = readText(join(gitDir, "shallow"))?.split("\n").filter(Boolean) ?? [];
    const ends = await this.held([...before, ...ancestors.shallow]);
    writeText(join(gitDir, "shallow"), [...ends].map((sha) => `${sha}\n`).join(""));
  }

  private async unpack(question: Question): Promise<void> {
    const { stdout, ended } = await this.git.stream(["index-pack", "--stdin", "--fix-thin"], await this.ask(question));
    await new Response(stdout).text();
    await ended();
  }

  /** A partial clone has sent history without them. A folder that comes may name more that are missing. */
  private async receiveMissing(sha: string): Promise<void> {
    if (!existsSync(join(this.gitDir, "partial"))) return;
    for (let before = ""; ; ) {
      const listed = await this.git.run(["rev-list", "--objects", "--missing=print", "--quiet", "--no-walk", sha]);
      const missing = listed.match(/(?<=^\?)\w+/gm);
      if (!missing) return;
      if (listed === before) throw new DroverError("The commit's files did not arrive.");
      before = listed;
      const only = missing.length <= MOST_NAMED ? missing : undefined;
      await this.unpack({ about: "files", within: this.within, of: sha, only });
    }
  }

  private async receiveLfs(sha: string): Promise<void> {
    if (!(await usesLfs(this.git, sha))) return;
    if (!Bun.which("git-lfs")) throw new DroverError("The commit has Git LFS files, so install git-lfs.");
    const listed = await this.git.run(["lfs", "ls-files", "--long", "--include=", "--exclude=", sha]);
    for (const id of new Set(listed.match(/^[\da-f]{64}/gm))) {
      const path = lfsPath(this.gitDir, id);
      if (existsSync(path)) continue;
      mkdirSync(dirname(path), { recursive: true });
      const [hash, draft] = [new Bun.CryptoHasher("sha256"), Bun.file(`${path}.tmp`).writer()];
      for await (const chunk of await this.ask({ about: "lfs", within: this.within, of: sha, id })) {
        hash.update(chunk);
        await draft.write(chunk);
      }
      await draft.end();
      if (hash.digest("hex") !== id) throw new DroverError(`The Git LFS file ${id} came with other content.`);
      renameSync(`${path}.tmp`, path);
    }
  }

  private async receiveSubmodules(sha: string): Promise<void> {
    const tree = new Tree(this.git, sha);
    if (!(await tree.entry(".gitmodules"))) return;
    const gitlinks = (await tree.files()).filter(({ mode }) => mode === Mode.submodule);
    for (const { name, entry } of await describeSubmodules(this.git, sha, gitlinks)) {
      if (name.split("/").includes("..")) throw new DroverError(`A submodule can't be named "${name}".`);
      const within = [...this.within, { parent: sha, path: entry.path }];
      await new Receiver(join(this.gitDir, "modules", name), this.ask, within).receive([entry.oid]);
    }
  }
}
