/** About 75,000 tokens, which leaves a model room to read the files around the change. */
const PART_CHARACTERS = 300_000;

/** One file, as a judge is shown it. */
export interface ShownDiff {
  path: string;
  patch: string;
}

export interface DiffPart {
  paths: string[];
  diff: string;
}

interface Position {
  old: number;
  new: number;
}

/** The line numbers that come next, after the lines that `piece` ends. */
function advance(from: Position | undefined, piece: string, firstSign: string): Position | undefined {
  let position = from && { ...from };
  for (const line of (firstSign + piece).split("\n").slice(0, -1)) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) position = { old: Number(hunk[1]), new: Number(hunk[2]) };
    if (position && /^[ -]/.test(line)) position.old++;
    if (position && /^[ +]/.test(line)) position.new++;
  }
  return position;
}

/** Cuts a patch that would fill more than a part, at line ends where it can. Each piece says where it goes on. */
function* piecesOf({ patch, path }: ShownDiff): Generator<string> {
  let position: Position | undefined;
  let heading = "";
  /** Of the line that the last cut went through. */
  let sign = "";
  let start = 0;
  while (patch.length - start > PART_CHARACTERS) {
    const most = patch.slice(start, start + PART_CHARACTERS);
    const piece = most.slice(0, most.lastIndexOf("\n") + 1) || most;
    yield heading + sign + piece;
    position = advance(position, piece, sign);
    sign = piece.endsWith("\n") ? "" : sign || piece.charAt(0);
    heading = `(the diff of ${path}, continued${sign && " in the middle of a line"})\n`;
    if (position) heading += `+++ b/${path}\n@@ -${position.old} +${position.new} @@\n`;
    start += piece.length;
  }
  yield heading + sign + patch.slice(start);
}

/** Splits a diff into parts that each fit one model call. There is always at least one. */
export function splitIntoParts(files: ShownDiff[]): DiffPart[] {
  let part: DiffPart = { paths: [], diff: "" };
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
