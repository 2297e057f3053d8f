import { ELSEWHERE, endsFailedStep, hintsAtError, isHarmlessLine, namesFailingTest, statesError } from "./lines.ts";
import { readLog } from "./steps.ts";

const MOST_CHARACTERS = 12_000;
const FOR_TAILS = 3_000;
const FOR_OTHER_STEPS = 1_500;
const TAIL_LINES = 30;
const BEFORE = 6;
const AFTER = 20;
const GAP = "[…]";

/** The indexes of the lines that tell of trouble, the most telling kind first. */
export function troubleIn(lines: string[]): number[][] {
  const [tests, errors, hints]: [number[], number[], number[]] = [[], [], []];
  const seen = new Set<string>();
  lines.forEach((line, at) => {
    if (!line || isHarmlessLine(line) || endsFailedStep(line)) return;
    const kind = namesFailingTest(line) ? tests : statesError(line) ? errors : hintsAtError(line) ? hints : undefined;
    if (!kind) return;
    // An error that is logged a thousand times must not crowd out the one that is logged once.
    const shape = line.replace(/\d+/g, "0");
    if (kind === tests || !seen.has(shape)) kind.push(at);
    seen.add(shape);
  });
  return [tests, errors, hints];
}

/** The first error is often the cause and the last the fatal one, so both ends go before the middle. */
function endsFirst<T>(items: T[]): T[] {
  return items.map((_, at) => items[at % 2 ? items.length - (at + 1) / 2 : at / 2] as T);
}

/** Chooses lines, most wanted first, until the room is used up. Empty lines are out of bounds. */
class Selection {
  private readonly chosen: Set<number> = new Set();
  private size = 0;

  constructor(private readonly lines: string[]) {}

  /** Takes the lines from one index to another, in either direction. */
  take(from: number, to: number, room: number): void {
    const step = to < from ? -1 : 1;
    for (let at = from; at !== to + step && this.lines[at]; at += step) {
      if (this.chosen.has(at)) continue;
      const alone = !this.chosen.has(at - 1) && !this.chosen.has(at + 1);
      const cost = (this.lines[at]?.length ?? 0) + 1 + (alone ? GAP.length + 1 : 0);
      if (this.size + cost > room) return;
      this.size += cost;
      this.chosen.add(at);
    }
  }

  /** No kind gets all that is left, so that a long list of failed tests leaves room for their errors. */
  takeAround(kinds: number[][], room: number): void {
    for (const share of [0.5, 1]) {
      for (const kind of kinds) {
        const limit = this.size + (room - this.size) * share;
        for (const at of endsFirst(kind)) {
          this.take(at, at + AFTER, limit);
          if (this.chosen.has(at)) this.take(at, at - BEFORE, limit);
        }
      }
    }
  }

  text(): string {
    const indexes = [...this.chosen].sort((a, b) => a - b);
    return indexes
      .flatMap((at, nth) => [...(nth > 0 && !this.chosen.has(at - 1) ? [GAP] : []), this.lines[at]])
      .join("\n");
  }
}

/** The part of a job's log that explains its failure: the errors with their context, and the failed step's end. */
export function excerptOf(log: string): string {
  const { lines, failed } = readLog(log);
  const inFailedStep = new Uint8Array(lines.length);
  for (const { first, last } of failed) inFailedStep.fill(1, first, last + 1);
  let own = lines.map((line, at) => (inFailedStep[at] ? line : ""));
  let others = lines.map((line, at) => (inFailedStep[at] ? "" : line));
  let trouble = troubleIn(own);
  // A step that fails without a word is passing on the result of an earlier one.
  if (trouble.every((kind) => kind.length === 0)) [own, others, trouble] = [lines, [], troubleIn(lines)];

  const aside = new Selection(others);
  aside.takeAround(troubleIn(others).slice(0, 2), FOR_OTHER_STEPS);
  const appendix = aside.text() && `\n${ELSEWHERE}\n${aside.text()}`;

  const selection = new Selection(own);
  for (const { first, last } of endsFirst(failed)) {
    selection.take(first, first, FOR_TAILS);
    selection.take(last, Math.max(first, last - TAIL_LINES), FOR_TAILS);
  }
  selection.takeAround(trouble, MOST_CHARACTERS - appendix.length);
  return selection.text() + appendix;
}
