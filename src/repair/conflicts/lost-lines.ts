/** One edit to the common ancestor, from a diff with no context. */
export interface Edit {
  /** The ancestor's lines that it replaces: from `start`, up to but not including `end`. */
  start: number;
  end: number;
  /** Where it is in the edited file. */
  line: number;
  removed: string[];
  added: string[];
}

/** How the pull request, its base and their merge each edit the ancestor. */
export type LineEdits = Record<"ours" | "theirs" | "merged", Edit[]>;

/** How many more of each thing there are after some edits. */
type Gain = Map<string, number>;

/** Diffs of one change may disagree by a few lines on where it is. */
const NEARBY = 3;

export function editsOf(patch: string): Edit[] {
  return patch
    .split("\n@@ ")
    .slice(1)
    .map((hunk) => {
      const [, from, count = "1", line] = /^-(\d+)(?:,(\d+))? \+(\d+)/.exec(hunk) ?? [];
      const start = Number(from) + (count === "0" ? 1 : 0);
      const rows = hunk.split("\n").slice(1);
      const signed = (sign: string): string[] => rows.filter((row) => row[0] === sign).map((row) => row.slice(1));
      return { start, end: start + Number(count), line: Number(line) || 1, removed: signed("-"), added: signed("+") };
    });
}

/** Words and operators, without the punctuation that a formatter or a longer list changes. */
function wordsOf(line: string): string[] {
  return line.match(/[\p{L}\p{N}_]+(?:\.\d+)*|[^\s,;'"`()[\]{}]/gu) ?? [];
}

/** Neighbouring pieces, which also tell order, punctuation and spacing. */
function pairsOf(line: string): string[] {
  const pieces = line.match(/[\p{L}\p{N}_]+|\s+|./gu) ?? [];
  return [...pieces, ""].map((piece, at) => `${pieces[at - 1] ?? ""}\n${piece}`);
}

function wholeLine(line: string): string[] {
  return line.trim() ? [line.trimEnd()] : [];
}

function gainOf(edits: Edit[], split: (line: string) => string[]): Gain {
  const gain: Gain = new Map();
  for (const { removed, added } of edits) {
    for (const thing of added.flatMap(split)) gain.set(thing, (gain.get(thing) ?? 0) + 1);
    for (const thing of removed.flatMap(split)) gain.set(thing, (gain.get(thing) ?? 0) - 1);
  }
  return new Map([...gain].filter(([, count]) => count !== 0));
}

/** Compares what the pull request, the base and the merge gain of each line, word or pair. */
class Tally {
  readonly ours: Gain;
  private readonly theirs: Gain;
  private readonly merged: Gain;

  constructor(edits: LineEdits, split: (line: string) => string[]) {
    this.ours = gainOf(edits.ours, split);
    this.theirs = gainOf(edits.theirs, split);
    this.merged = gainOf(edits.merged, split);
  }

  of(thing: string): [ours: number, theirs: number, merged: number] {
    return [this.ours.get(thing) ?? 0, this.theirs.get(thing) ?? 0, this.merged.get(thing) ?? 0];
  }

  /** The merge has the pull request's gain or loss on top of the base's. */
  addsUp(thing: string): boolean {
    const [ours, theirs, merged] = this.of(thing);
    return Math.sign(ours) * (merged - theirs) >= Math.abs(ours);
  }

  /** The same, or the base has made that change too. */
  isKept(thing: string): boolean {
    const [ours, , merged] = this.of(thing);
    return this.addsUp(thing) || Math.sign(ours) * merged >= Math.abs(ours);
  }

  isBrought(thing: string): boolean {
    return this.of(thing)[0] > 0;
  }

  /** The base takes it out. */
  isRetired(thing: string): boolean {
    return this.of(thing)[1] < 0;
  }

  /** The merge has more of it than the two sides brought. */
  isFresh(thing: string): boolean {
    const [ours, theirs, merged] = this.of(thing);
    return merged > Math.max(ours, 0) + Math.max(theirs, 0);
  }
}

/** Groups the edits that touch the same part of the ancestor. */
function placesOf(edits: LineEdits): LineEdits[] {
  const all = (["ours", "theirs", "merged"] as const).flatMap((side) => edits[side].map((edit) => ({ side, edit })));
  const places: LineEdits[] = [];
  let end = -Infinity;
  for (const { side, edit } of all.sort((one, other) => one.edit.start - other.edit.start)) {
    if (edit.start > end + NEARBY) places.push({ ours: [], theirs: [], merged: [] });
    places.at(-1)?.[side].push(edit);
    end = Math.max(end, edit.end);
  }
  return places;
}

/** Whether a line of the base's says all that `line` does, in that order, but for words that the base does away with. */
function covers(candidate: string[], line: string[], words: Tally): boolean {
  let at = 0;
  const missing = line.filter((word) => {
    const found = candidate.indexOf(word, at);
    if (found >= 0) at = found + 1;
    return found < 0;
  });
  return 2 * missing.length <= line.length && missing.every((word) => words.isRetired(word) && !words.isBrought(word));
}

/** Whether a line that neither side has holds the words that `line` brings, or others for a few, as after a rename. */
function combines(candidate: Set<string>, line: string[], words: Tally): boolean {
  const missing = new Set(line.filter((word) => words.isBrought(word) && !candidate.has(word)));
  if (missing.size === 0) return true;
  const kept = line.filter((word) => candidate.has(word) || words.isRetired(word));
  const unexplained = [...missing].filter((word) => !words.isRetired(word));
  const fresh = [...candidate].filter((word) => words.isFresh(word));
  return 2 * kept.length >= line.length && fresh.length >= unexplained.length;
}

function addedBy(edits: Edit[]): Set<string> {
  return new Set(edits.flatMap(({ added }) => added));
}

/** The merge adds no line here but the base's. */
function addsNothing({ theirs, merged }: LineEdits): boolean {
  return addedBy(merged).isSubsetOf(addedBy(theirs));
}

function lostAt(place: LineEdits, lines: Tally): Edit | undefined {
  const isThere = (line: string): boolean =>
    wholeLine(line).every((whole) => lines.ours.has(whole) && lines.isKept(whole));
  // A line that the base removes too may live on in the base's edit of it.
  const isGone = (line: string): boolean =>
    wholeLine(line).every((whole) => lines.ours.has(whole) && lines.addsUp(whole));
  const doubtful = place.ours.filter(({ added, removed }) => !added.every(isThere) || !removed.every(isGone));
  if (doubtful.length === 0) return undefined;
  const [words, pairs] = [new Tally(place, wordsOf), new Tally(place, pairsOf)];
  const [own, other, result] = [addedBy(place.ours), addedBy(place.theirs), addedBy(place.merged)];
  const fromBase = [...result.intersection(other)].map(wordsOf);
  const combined = [...result.difference(other).difference(own)].map((line) => new Set(wordsOf(line)));
  const reflowed = ` ${place.merged.flatMap(({ added }) => added.flatMap(wordsOf)).join(" ")} `;
  const isUntouched = addsNothing(place);

  const isAdded = (text: string): boolean => {
    const line = wordsOf(text);
    if (isThere(text) || result.has(text) || line.length === 0) return true;
    // A formatter may have spread it over other lines.
    if (reflowed.includes(` ${line.join(" ")} `)) return true;
    if (!isUntouched && line.every((word) => !words.isBrought(word) || words.addsUp(word))) return true;
    // As in a longer line, a value that both sides set may become a third, such as a count that each has raised.
    const isThirdValue = (candidate: Set<string>): boolean =>
      candidate.size === 1 && words.isFresh([...candidate][0] ?? "");
    if (line.length === 1 && other.size === 1 && fromBase.length === 0 && combined.some(isThirdValue)) return true;
    return (
      fromBase.some((candidate) => covers(candidate, line, words)) ||
      combined.some((candidate) => combines(candidate, line, words))
    );
  };
  const isRemoved = (text: string): boolean =>
    wordsOf(text).every((word) => words.of(word)[0] >= 0 || words.isKept(word));
  return doubtful.find((edit) => {
    const rearranged = gainOf([edit], wordsOf).size === 0 ? [...gainOf([edit], pairsOf).keys()] : [];
    if (rearranged.length > 0) return !rearranged.some((pair) => pairs.isKept(pair));
    return !edit.added.every(isAdded) || !edit.removed.every(isRemoved);
  });
}

/**
 * The lines of the pull request's file whose edits the merge lacks. Whole lines are looked for anywhere in the file.
 * Failing that, their words are looked for nearby, because a line may have been combined with the base's. With
 * `mayRewrite`, an edit is lost only where nothing has taken its place.
 */
export function lostLines(edits: LineEdits, mayRewrite: boolean): number[] {
  const lines = new Tally(edits, wholeLine);
  return placesOf(edits)
    .filter((place) => !mayRewrite || addsNothing(place))
    .flatMap((place) => lostAt(place, lines)?.line ?? []);
}
