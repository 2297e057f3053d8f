// Finds the line at which a log is opened.

import { troubleIn } from "../../repair/failures/excerpt.ts";
import type { LogFile, Span } from "./log-file.ts";

/** A little more than drover keeps of a log. */
const JUDGED_BYTES = 9 << 20;
const JUDGED_OF_A_LINE = 1000;
/** Words may lie across the cut in a very long line. */
const OVERLAP_BYTES = 2048;

/** The first line that names a failing test or, with none, the first that tells of an error. */
export async function findFailure(log: LogFile): Promise<Span | undefined> {
  const firstOfKind: (Span | undefined)[] = [];
  for await (const block of log.blocks({ from: log.cutNear(log.size - JUDGED_BYTES), to: log.size })) {
    const lines = log.lines(block);
    const kinds = troubleIn(lines.map(({ text }) => text.slice(0, JUDGED_OF_A_LINE)));
    for (const [kind, [first]] of kinds.entries()) if (first !== undefined) firstOfKind[kind] ??= lines[first];
    if (firstOfKind[0]) break;
  }
  return firstOfKind.find(Boolean);
}

/** The nearest line with these words in any case, after an offset or before it. It goes round at the log's end. */
export async function findWords(
  log: LogFile,
  words: string,
  offset: number,
  backwards: boolean,
): Promise<Span | undefined> {
  const wanted = words.toLowerCase();
  const holdsWords = (text: string): boolean => text.toLowerCase().includes(wanted);
  const ahead = backwards ? { from: 0, to: offset } : { from: offset, to: log.size };
  for (const span of [ahead, { from: 0, to: log.size }]) {
    for await (const { from, to } of log.blocks(span, backwards)) {
      const block = { from, to: Math.min(span.to, log.cutNear(to + OVERLAP_BYTES)) };
      if (!holdsWords(log.text(block))) continue;
      const found = log.lines(block).filter(({ text }) => holdsWords(text));
      if (found.length > 0) return found.at(backwards ? -1 : 0);
    }
    if (ahead.to - ahead.from === log.size) break;
  }
  return undefined;
}
