import { type FileDiff, linesOf } from "../../git/diff.ts";
import { plural } from "../../system/text.ts";
import { type ChangedLine, type Hunk, indentOf, sidesOf } from "./sides.ts";
import { ASSERTION, CASE, FUNCTION, occurrences, RETURN, SKIP, TRIVIAL, testRank } from "./test-syntax.ts";

export interface Weakening {
  path: string;
  message: string;
}

interface TestDiff {
  file: FileDiff;
  hunks: Hunk[];
}

type Count = (lines: ChangedLine[]) => number;

function matching(pattern: RegExp, field: "code" | "text" = "code"): Count {
  return (lines) => lines.reduce((sum, line) => sum + occurrences(pattern, line[field]), 0);
}

const cases: Count = matching(CASE);
const assertions: Count = matching(ASSERTION);

/** Each test whose start is in sight, with as much of its body as is, and whether that is all of it. */
function bodiesIn(lines: ChangedLine[]): { body: ChangedLine[]; whole: boolean }[] {
  return lines.flatMap((line, at) => {
    const isAttribute = (other: ChangedLine): boolean => /^\s*[@#[]/.test(other.code) && !/[{]$/.test(other.code);
    const marked = FUNCTION.test(line.code) && cases(lines.slice(Math.max(0, at - 2), at).filter(isAttribute)) > 0;
    if (!marked && (isAttribute(line) || cases([line]) === 0)) return [];
    if (/(?:=>|\)) ?\{ ?\}[);, ]*$|: (?:pass|\.\.\.)$/.test(line.code)) return [{ body: [], whole: true }];
    const first = lines[at + 1]?.code.trim() === "{" ? at + 2 : at + 1;
    if (first === at + 1 && !/(?:[{:]|\bdo|def \w+)$/.test(line.code)) return [];
    let end = first;
    while (lines[end] && indentOf(lines[end] as ChangedLine) > indentOf(line)) end++;
    return [{ body: lines.slice(first, end), whole: end < lines.length }];
  });
}

const emptyTests: Count = (lines) =>
  bodiesIn(lines).filter(
    ({ body, whole }) => (whole || body.length > 0) && body.every(({ code }) => /^\s*(?:pass|\.\.\.)$/.test(code)),
  ).length;

const earlyReturns: Count = (lines) =>
  bodiesIn(lines).filter(({ body }) =>
    body.slice(0, 3).some((line, at) => {
      if (!RETURN.test(line.code) || assertions(body.slice(0, at)) > 0) return false;
      // Deeper in, it leaves a callback and not the test, unless what it is in is a condition.
      return (
        indentOf(line) === indentOf(body[0] as ChangedLine) ||
        /^\s*(?:if|unless|guard)\b/.test(body[at - 1]?.code ?? "")
      );
    }),
  ).length;

/** `worse` is the direction of harm. What one file loses and another gains has only moved. */
const MEASURES: { count: Count; worse: 1 | -1; says: (amount: number) => string }[] = [
  { count: cases, worse: -1, says: (amount) => `loses ${plural(amount, "test case")}` },
  { count: matching(SKIP), worse: 1, says: () => "skips a test, singles one out or expects one to fail" },
  { count: emptyTests, worse: 1, says: () => "has a test that does nothing" },
  { count: earlyReturns, worse: 1, says: () => "has a test that returns before it checks anything" },
  { count: matching(TRIVIAL, "text"), worse: 1, says: () => "has an assertion that cannot fail" },
  { count: assertions, worse: -1, says: (amount) => `loses ${plural(amount, "assertion")}` },
];

function growth(hunks: Hunk[], count: Count): number {
  return hunks.reduce((sum, { before, after }) => sum + count(after) - count(before), 0);
}

/** Tells of a line whether the change puts it back, in any of these files. */
function survivorsOf(diffs: TestDiff[]): (line: ChangedLine) => boolean {
  const added = diffs.flatMap(({ hunks }) => hunks.flatMap(({ after }) => after.filter(({ changed }) => changed)));
  const texts = new Set(added.map(({ text }) => text.trim()));
  return ({ text }) => texts.has(text.trim());
}

/** Counts miss this when the same file also gains an assertion. */
function commentsOutAssertion({ file, hunks }: TestDiff): boolean {
  const comments = new Set(linesOf(file.patch, "+").map((line) => /^\s*(?:\/\/|#)(.*)/.exec(line)?.[1]?.trim()));
  return hunks.some(({ before }) =>
    before.some((line) => line.changed && assertions([line]) > 0 && comments.has(line.text.trim())),
  );
}

function lostFile({ file, hunks }: TestDiff, survives: (line: ChangedLine) => boolean): string | undefined {
  const { oldPath, path, status } = file;
  if (status === "renamed" && testRank(path) < testRank(oldPath))
    return `${oldPath} is renamed to ${path}, which is not a test's name.`;
  if (status !== "deleted") return undefined;
  const lines = hunks.flatMap(({ before }) => before);
  const count = cases(lines) > 0 ? cases : assertions;
  const telling = lines.filter((line) => count([line]) > 0);
  const harmless = telling.length > 0 ? telling.every(survives) : testRank(oldPath) < 2;
  return harmless ? undefined : `${oldPath} is deleted with its tests.`;
}

/** The ways in which a change makes tests prove less. It sees only what the diff shows. */
export function weakenedTests(files: FileDiff[]): Weakening[] {
  const diffs = files
    // Rust keeps unit tests in the file that they test.
    .filter(({ path, oldPath }) => testRank(path) + testRank(oldPath) > 0 || path.endsWith(".rs"))
    .map((file) => ({ file, hunks: sidesOf(file) }));
  const survives = survivorsOf(diffs);
  const found = new Map<string, string>();
  for (const diff of diffs) {
    const { path } = diff.file;
    const message = lostFile(diff, survives);
    if (message) found.set(path, message);
    else if (commentsOutAssertion(diff)) found.set(path, `${path} comments out an assertion.`);
  }
  for (const { count, worse, says } of MEASURES) {
    const harms = diffs.map((diff) => ({ ...diff, harm: worse * growth(diff.hunks, count) }));
    const total = harms.reduce((sum, { harm }) => sum + harm, 0);
    for (const { file, hunks, harm } of harms) {
      if (harm <= 0 || found.has(file.path)) continue;
      // Gains in another file make up for a loss only if they are the lines that were lost.
      const vanished = (): boolean =>
        hunks.some(({ before }) => before.some((line) => line.changed && count([line]) > 0 && !survives(line)));
      // Assertions go with their test when it moves, and may be corrected on the way.
      const mustReappear = count === cases || (count === assertions && growth(hunks, cases) >= 0);
      if (total > 0 || (mustReappear && vanished())) found.set(file.path, `${file.path} ${says(harm)}.`);
    }
  }
  return [...found].map(([path, message]) => ({ path, message }));
}
