// Git calls a file binary for one NUL byte, for being UTF-16, or because a setting says so. Here the content decides.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { FileDiff } from "../git/diff.ts";
import { Git } from "../git/git.ts";
import { Mode, Tree, type TreeEntry } from "../git/tree.ts";
import { DroverError } from "../system/errors.ts";
import { remove } from "../system/files.ts";

/** A program stays one, however much noise its comments hold. */
const SOURCE =
  /\.([cm]?[jt]sx?|vue|svelte|html?|css|svg|xml|json|ya?ml|toml|py|rb|php|pl|lua|r|(ba|z)?sh|psm?1|bat|cmd|vbs|[ch](pp)?|cc|cs|go|rs|java|kts?|swift|sql|md|txt)$/i;
const HEADER_LINES = /^(diff --git|(old|new|new file|deleted file) mode|rename) .*/gm;
const SAMPLE_BYTES = 1 << 16;
const BATCH_FILES = 32;
const BATCH_BLOB_BYTES = 2 << 20;

export interface Revealed {
  /** The diff of those sides that are text, if any is. */
  patch?: string;
  /** The file is now binary. */
  binary: boolean;
  tooLarge: boolean;
}

function decode(bytes: Buffer): string {
  const start = bytes.toString("latin1", 0, 16);
  const isLittle = /^(\xff\xfe|([^\0]\0){8})/.test(start);
  const isBig = /^(\xfe\xff|(\0[^\0]){8})/.test(start);
  const text = new TextDecoder(isLittle ? "utf-16le" : isBig ? "utf-16be" : "utf-8").decode(bytes);
  return text.replace(/\0+/g, (run) => (run.length > 1 ? `␀×${run.length}␀` : "␀"));
}

function isText(path: string, bytes: Buffer): boolean {
  const sample = decode(bytes.subarray(0, SAMPLE_BYTES));
  const oddities = sample.match(/[␀\uFFFD]|[^\P{Cc}\s]/gu)?.length ?? 0;
  return SOURCE.test(path) || sample.startsWith("#!") || oddities <= sample.length / 20;
}

async function hunksBetween(before: string, after: string): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "drover-diff-"));
  using cleanUp = new DisposableStack();
  cleanUp.defer(() => remove(folder));
  await Promise.all([Bun.write(join(folder, "before"), before), Bun.write(join(folder, "after"), after)]);
  const flags = ["--no-index", "--text", "-U3", "--no-color", "--no-ext-diff", "--no-textconv"];
  const { exitCode, stdout, stderr } = await new Git(folder).attempt(["diff", ...flags, "before", "after"]);
  if (exitCode === 0) return "";
  const start = stdout.indexOf("\n@@ ");
  if (exitCode !== 1 || start < 0) throw new DroverError(`git diff failed: ${stderr.trim()}`);
  return stdout.slice(start).replace(/\n$/, "");
}

async function reveal(file: FileDiff, [before, after]: (Buffer | undefined)[], most: number): Promise<Revealed> {
  const old = before && isText(file.oldPath, before) ? before : undefined;
  const now = after && isText(file.path, after) ? after : undefined;
  const binary = Boolean(after && !now);
  // Four bytes at most make a character, and a side that is any larger is not worth decoding.
  const tooLarge = Math.max(old?.length ?? 0, now?.length ?? 0) > 4 * most;
  if (tooLarge || !(old || now)) return { binary, tooLarge };
  const header = file.patch.match(HEADER_LINES)?.join("\n");
  const names = `--- ${old ? `a/${file.oldPath}` : "/dev/null"}\n+++ ${now ? `b/${file.path}` : "/dev/null"}`;
  const hunks = await hunksBetween(old ? decode(old) : "", now ? decode(now) : "");
  return { patch: `${header}\n${names}${hunks || "\n(no line of text differs)"}`, binary, tooLarge };
}

/** Finds the text in files that git would not show. `most` is the limit of one file's diff, in characters. */
export async function revealText(git: Git, files: FileDiff[], most: number): Promise<Map<FileDiff, Revealed>> {
  const revealed = new Map<FileDiff, Revealed>();
  const sidesOf = ({ path, oldMode, oldOid, mode, oid }: FileDiff): (TreeEntry | undefined)[] =>
    [
      { path, mode: oldMode, oid: oldOid },
      { path, mode, oid },
    ].map((side) => (Number(side.mode) === 0 || side.mode === Mode.submodule ? undefined : side));
  for (let at = 0; at < files.length; at += BATCH_FILES) {
    const batch = files.slice(at, at + BATCH_FILES);
    const entries = batch.flatMap(sidesOf).filter((side) => side !== undefined);
    const small = await new Tree(git, "").smallBlobs(entries, BATCH_BLOB_BYTES);
    for (const file of batch) {
      const sides = sidesOf(file).map(
        (side) => side && (small.get(side.oid) ?? git.bytes(["cat-file", "blob", side.oid], "")),
      );
      revealed.set(file, await reveal(file, await Promise.all(sides), most));
    }
  }
  return revealed;
}
