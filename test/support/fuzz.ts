import fc from "fast-check";

const scale = Number(process.env.DROVER_TEST_RUNS ?? 1);
const seed = Number(process.env.DROVER_TEST_SEED ?? 11);

/** What `fc.assert` takes for `count` runs, or as many times that as the environment asks for. */
export const runs = (count) => ({ seed, numRuns: count * scale });

export const oneOf = fc.constantFrom;
export const noise = fc.string({ unit: "binary", maxLength: 3 });

/** Text made of these pieces alone, each a string or an arbitrary. */
export function madeOf(pieces, maxLength = 12, minLength = 0) {
  const piece = fc.oneof(...pieces.map((one) => (typeof one === "string" ? fc.constant(one) : one)));
  return fc.array(piece, { minLength, maxLength, size: "max" }).map((parts) => parts.join(""));
}

/** Text made of the pieces that a parser looks for, with noise between them. */
export function soup(...pieces) {
  return madeOf([fc.oneof({ weight: 6, arbitrary: oneOf(...pieces, " ", "\n", "\r\n") }, noise)], 30);
}

/** Pieces that hold no space, written with spaces between them. `·` stands for a space, and `¶` for a line's end. */
export function pieces(text) {
  return text
    .trim()
    .split(/\s+/)
    .map((piece) => piece.replaceAll("·", " ").replaceAll("¶", "\n"));
}

/** A valid text with a few stretches cut out or replaced. */
export function damaged(text, patch) {
  const edit = fc.tuple(fc.noBias(fc.nat(text.length)), fc.nat(12), patch);
  return fc
    .array(edit, { minLength: 1, maxLength: 3 })
    .map((edits) => edits.reduce((now, [at, cut, put]) => now.slice(0, at) + put + now.slice(at + cut), text));
}

export const crlf = (text) => text.replaceAll("\n", "\r\n");

/** In milliseconds. Unlike the clock, it stands still while other processes have their turn. */
function processorTime(work) {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/**
 * Whether one long text costs about what 32 short ones of the same total do. If time grew with the square of the
 * length, it would cost 32 times as much. One good try is enough, since noise only adds time.
 */
export function growsInStep(read, textOf, length = 32_000) {
  const [short, long] = [textOf(length / 32), textOf(length)];
  return Array.from({ length: 5 }).some(() => {
    const whole = processorTime(() => read(long));
    return whole < 20 || whole < 6 * processorTime(() => Array.from({ length: 32 }, () => read(short)));
  });
}
