import { normalize } from "node:path";
import type { FileDiff } from "../git/diff.ts";
import { Mode, type Tree } from "../git/tree.ts";
import { digest } from "../system/hash.ts";
import type { Anchor, Finding } from "./findings.ts";

interface Source {
  oid: string;
  lines: string[];
}

export interface Excerpt {
  firstLine: number;
  lines: string[];
}

const ABSENT: Source = { oid: "absent", lines: [] };
const EXCERPT_MARGIN = 2;
const MOST_SUGGESTED_LINES = 10;
const MOST_SUGGESTED_CHARACTERS = 2000;

type Place = Pick<Finding, "path" | "line" | "endLine">;

/** The reviewed commit's files, read from git, so that a path from a model can name nothing else. */
export class Sources {
  private readonly read = new Map<string, Promise<Source>>();

  constructor(
    private readonly tree: Tree,
    private readonly files: FileDiff[],
  ) {}

  /** A path as git has it. Models also give it with `./`, the diff's `b/` or the checkout's own folder in front. */
  pathOf(given: string, worktree: string): string {
    const path = normalize(given.startsWith(`${worktree}/`) ? given.slice(worktree.length + 1) : given);
    const changed = (candidate: string): boolean => this.files.some((file) => file.path === candidate);
    return !changed(path) && /^[ab]\//.test(path) && changed(path.slice(2)) ? path.slice(2) : path;
  }

  async anchor(path: string, line: number): Promise<Anchor> {
    const { oid, lines } = await this.source(path);
    const text = lines[line - 1]?.trim();
    if (!text) return { text: oid, repeats: 0 };
    return { text, repeats: lines.slice(0, line - 1).filter((other) => other.trim() === text).length };
  }

  /** The finding at the place where its code is now, or nothing if that code has been changed. */
  async follow(finding: Finding): Promise<Finding | undefined> {
    const { text, repeats } = finding.anchor;
    const own = await this.source(finding.path);
    if (own.oid === text) return finding;
    // When its file has gone, it may only have moved.
    const moved =
      own === ABSENT ? this.files.filter(({ patch, oldPath }) => oldPath === finding.path || patch.includes(text)) : [];
    for (const path of [finding.path, ...moved.map((file) => file.path)]) {
      const { lines } = await this.source(path);
      const matches = [...lines.keys()].filter((at) => lines[at]?.trim() === text);
      const at = matches[Math.min(repeats, matches.length - 1)];
      if (at === undefined) continue;
      const endLine = finding.endLine && finding.endLine + at + 1 - finding.line;
      return { ...finding, path, line: at + 1, endLine };
    }
    return undefined;
  }

  /** Nothing unless it is a few lines that differ from a few that are there. It is never cut. */
  async suggestion(place: Place, given: string): Promise<Finding["suggestion"]> {
    const text = given.replaceAll("\r\n", "\n").replace(/\n$/, "");
    const old = await this.linesAt(place);
    const isShort =
      Math.max(old.length, text.split("\n").length) <= MOST_SUGGESTED_LINES && text.length <= MOST_SUGGESTED_CHARACTERS;
    return isShort && old.length > 0 && text.trim() && !text.startsWith("```") && text !== old.join("\n")
      ? { replacement: text, replaces: digest(old) }
      : undefined;
  }

  /** Its suggestion, if the lines that it is for are still as they were. */
  async suggestedFor(finding: Finding): Promise<Finding["suggestion"]> {
    const { suggestion } = finding;
    return suggestion?.replaces === digest(await this.linesAt(finding)) ? suggestion : undefined;
  }

  /** None if the file ends before they do. */
  private async linesAt({ path, line, endLine = line }: Place): Promise<string[]> {
    const { lines } = await this.source(path);
    return endLine > lines.length ? [] : lines.slice(line - 1, endLine).map((text) => text.replace(/\r$/, ""));
  }

  async excerpt({ path, line }: Finding): Promise<Excerpt> {
    const firstLine = Math.max(1, line - EXCERPT_MARGIN);
    const lines = (await this.source(path)).lines.slice(firstLine - 1, line + EXCERPT_MARGIN);
    return { firstLine, lines: lines.map((text) => text.slice(0, 200)) };
  }

  private source(path: string): Promise<Source> {
    const source = this.read.get(path) ?? this.load(path);
    this.read.set(path, source);
    return source;
  }

  private async load(path: string): Promise<Source> {
    const entry = /^(\/|\.\.?(\/|$))|\0/.test(path) ? undefined : await this.tree.entry(path);
    if (!entry) return ABSENT;
    const isFile = entry.mode !== Mode.folder && entry.mode !== Mode.submodule;
    return { oid: entry.oid, lines: isFile ? (await this.tree.text(entry)).split("\n") : [] };
  }
}
