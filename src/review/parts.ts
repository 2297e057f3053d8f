import type { FileDiff } from "../git/diff.ts";

/** About 75,000 tokens, which leaves a model room to read the files around the change. */
const PART_CHARACTERS = 300_000;

export interface Part {
  paths: string[];
  diff: string;
}

/** Cuts a patch that would fill more than a part, at line ends where it can. */
function* piecesOf({ patch, path }: FileDiff): Generator<string> {
  for (let start = 0; start < patch.length; ) {
    const limit = start + PART_CHARACTERS;
    const lineEnd = limit < patch.length ? patch.lastIndexOf("\n", limit) + 1 : patch.length;
    const end = lineEnd > start ? lineEnd : limit;
    yield (start > 0 ? `(the diff of ${path}, continued; read the file for line numbers)\n` : "") +
      patch.slice(start, end);
    start = end;
  }
}

/** Splits a diff into parts that each fit one model call. There is always at least one. */
export function splitIntoParts(files: FileDiff[]): Part[] {
  let part: Part = { paths: [], diff: "" };
  const parts = [part];
  for (const file of files) {
    for (const piece of piecesOf(file)) {
      if (part.diff && part.diff.length + piece.length > PART_CHARACTERS) {
        part = { paths: [], diff: "" };
        parts.push(part);
      }
      part.paths.push(file.path);
      part.diff += `${piece}\n`;
    }
  }
  return parts;
}
