// What a worker lacks of a commit, from the clone that has it. Workers have no login, so nothing comes from the forge.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fetchMissing } from "../git/checkout/checkout.ts";
import { describeSubmodules, sourceOf } from "../git/checkout/submodules.ts";
import type { Clone } from "../git/clone.ts";
import { Tree } from "../git/tree.ts";
import type { JobRepo } from "../repo/repo.ts";
import { checkoutsDir, cloneName } from "../run/workspace.ts";
import type { Memos } from "../store/memos.ts";
import { DroverError, unreachableCase } from "../system/errors.ts";
import { namesIn, readText } from "../system/files.ts";
import { digest, newId } from "../system/hash.ts";
import { pause } from "../system/interrupt.ts";
import { BUNDLE_MS, type Link } from "./link.ts";
import type { Ancestors, History, Question, Within } from "./protocol.ts";
import { refsToSend, type SentRefs } from "./refs.ts";

const MOST_ANCESTORS = 20_000;
const RETRY_MS = 250;
const NEAR = 16;
const SPACING = 1.4;

export function lfsPath(gitDir: string, id: string): string {
  return join(gitDir, "lfs/objects", id.slice(0, 2), id.slice(2, 4), id);
}

function shallowOf({ commonDir }: Clone): string[] {
  return readText(join(commonDir, "shallow"))?.split("\n").filter(Boolean) ?? [];
}

function isPartial({ commonDir }: Clone): boolean {
  return namesIn(join(commonDir, "objects/pack")).some((name) => name.endsWith(".promisor"));
}

/** The nearest ones, and then ever fewer. */
async function someAncestors({ git }: Clone, sha: string, most: number = MOST_ANCESTORS): Promise<string[]> {
  const all = (await git.attempt(["rev-list", `-${most}`, "--first-parent", sha])).stdout.split("\n");
  const some: string[] = [];
  for (let at = 0; at < all.length; at = Math.floor(at * SPACING) + 1) some.push(all[at] ?? "");
  return some.filter(Boolean);
}

export class Cargo {
  private readonly bundles = new Map<string, { name: Promise<string>; askedAt: number }>();
  private nearest: Promise<string[]> | undefined;
  private refs: Promise<SentRefs> | undefined;

  constructor(
    private readonly repo: JobRepo,
    private readonly sha: string,
    private readonly memos: Memos,
    private readonly signal: AbortSignal,
  ) {}

  async history(): Promise<History> {
    const { clone } = this.repo;
    const { tags, branches } = await this.listRefs();
    const shallow = shallowOf(clone);
    const end = shallow.length > 0 ? digest(shallow) : undefined;
    return { branches, tags: digest(tags), shallow: end, partial: isPartial(clone) };
  }

  near(): Promise<string[]> {
    this.nearest ??= someAncestors(this.repo.clone, this.sha, NEAR);
    return this.nearest;
  }

  /** Returns the name of the bundle that has the answer. Workers that ask the same share one. */
  answer(question: Question, link: Link): Promise<string> {
    const [key, askedAt] = [digest(question), Date.now()];
    const known = this.bundles.get(key);
    if (known && askedAt - known.askedAt < BUNDLE_MS / 2) return known.name;
    const name = this.upload(question, link);
    this.bundles.set(key, { name, askedAt });
    return name;
  }

  /** It begins again where the server has restarted under it. */
  private async upload(question: Question, link: Link): Promise<string> {
    for (;;) {
      const [name, { epoch }, over] = [newId(), link, new AbortController()];
      // Or git would wait for ever for its reader.
      const { stdout, ended } = await this.contentFor(question, AbortSignal.any([this.signal, over.signal]));
      try {
        await (await link.bundles()).put({ name }, stdout);
      } catch (error) {
        over.abort();
        while (!link.isUp && !this.signal.aborted) await pause(RETRY_MS, this.signal);
        if (this.signal.aborted || link.epoch === epoch) throw error;
        continue;
      }
      await ended?.();
      return name;
    }
  }

  private listRefs(): Promise<SentRefs> {
    this.refs ??= refsToSend(this.repo, this.sha, this.memos);
    return this.refs;
  }

  private async contentFor(
    question: Question,
    signal: AbortSignal,
  ): Promise<{ stdout: ReadableStream<Uint8Array>; ended?(): Promise<void> }> {
    const text = (content: string): { stdout: ReadableStream<Uint8Array> } => ({
      stdout: new Blob([content]).stream(),
    });
    if (question.about === "tags") return text((await this.listRefs()).tags);
    const clone = await this.repositoryAt(question.within);
    const pack = (lines: string[], ...flags: string[]): ReturnType<Clone["git"]["stream"]> =>
      clone.git.stream(["pack-objects", "--quiet", "--stdout", ...flags], `${lines.join("\n")}\n`, signal);
    switch (question.about) {
      case "ancestors": {
        const some = await Promise.all(question.of.map((sha) => someAncestors(clone, sha)));
        const ancestors = { some: [...new Set(some.flat())], shallow: shallowOf(clone), partial: isPartial(clone) };
        return text(JSON.stringify(ancestors satisfies Ancestors));
      }
      case "history": {
        const range = [...question.of, ...question.but.map((sha) => `^${sha}`)];
        // With a bitmap, git would send a changed folder's whole listing.
        if (!isPartial(clone)) return pack(range, "--revs", "--thin", "--no-use-bitmap-index");
        // Only rev-list can pass over a missing folder. No thin pack, since the worker may lack a file's old version.
        const [promised, stdin] = ["--missing=allow-promisor", `${range.join("\n")}\n`];
        const listed = await clone.git.run(["rev-list", "--objects", promised, "--stdin"], { stdin });
        return pack([listed.trimEnd()], promised);
      }
      case "files":
        await fetchMissing(clone, question.of, { signal });
        return question.only ? pack(question.only) : pack([`${question.of}^{tree}`], "--revs");
      case "lfs":
        return { stdout: Bun.file(await this.lfsFile(clone, question.of, question.id)).stream() };
      default:
        return unreachableCase(question);
    }
  }

  private async lfsFile(clone: Clone, sha: string, id: string): Promise<string> {
    const places = [clone.commonDir, ...(clone.dirty?.all ?? [])].map((gitDir) => lfsPath(gitDir, id));
    const problem = places.some(existsSync) ? "" : await fetchMissing(clone, sha, { signal: this.signal });
    const path = places.find(existsSync);
    if (!path) throw new DroverError(problem || `The clone lacks the Git LFS file ${id}.`);
    return path;
  }

  private async repositoryAt(within: Within): Promise<Clone> {
    let { clone } = this.repo;
    const mirrors = join(checkoutsDir(), cloneName(clone.commonDir), "submodules");
    for (const { parent, path } of within) {
      const entry = await new Tree(clone.git, parent).entry(path);
      const [submodule] = await describeSubmodules(clone.git, parent, entry ? [entry] : []);
      if (!submodule) throw new DroverError(`${parent} has no submodule ${path}.`);
      const mirrorDir = join(mirrors, digest(clone.commonDir, path).slice(0, 16));
      clone = await sourceOf(clone, submodule, mirrorDir, { signal: this.signal });
    }
    return clone;
  }
}
