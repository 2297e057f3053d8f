import {
  anyPattern,
  endsFailedStep,
  FAILING_TESTS,
  hintsAtError,
  isHarmlessLine,
  namesFailingTest,
  ownLines,
  statesError,
} from "./lines.ts";

const LONGEST_TITLE = 200;
const NEARBY = 25;
const LAST_WORDS = 5;

/** What differs between two runs of one failure, and what stands in for it. */
const VOLATILE: [RegExp, string][] = [
  [/(?:\/private)?\/(?:tmp|var\/folders|var\/tmp)\/[^\s'"`)]*|[^\s'"`(]*[\\/](?:_temp|Temp)[\\/][^\s'"`)]*/g, "<tmp>"],
  [/(?:\/(?:home|Users)\/\w+\/work|[^\s'"`(]*\/_work|\/__w|\/workspace)\/[^/\s]+\/[^/\s]+\//g, ""],
  [/\d{4}[-/]\d\d[-/]\d\d(?:[T _-][\d:.,_-]*\dZ?)?|\b\d\d:\d\d:\d\d(?:[.,]\d+)?/g, "<time>"],
  [/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b0x[\da-f]+|\b(?=[a-f]*\d)[\da-f]{7,}\b/gi, "<id>"],
  [/ [[(]?\d+(?:\.\d+)? ?(?:ms|s|seconds)[\])]?$/, ""],
  [/\b(?:\d+[hm])*\d+(?:\.\d+)? ?(?:[nµm]?s|secs?|(?:milli)?seconds?|minutes?)\b/g, "<duration>"],
  [/\b\d{1,3}(?:\.\d{1,3}){3}\b/g, "<address>"],
  // Ports, and positions in a file, which move with every edit above them.
  [/(?<=\S)(?::\d+)+\b(?!\.\d)|\(\d+,\d+\)|:\[\d+,\d+\]|^\s*\d+:\d+ /g, ""],
  [/(?<![A-Za-z\d])\d{4,}\b|(?<=\b(?:pid|port|goroutine|worker|attempt|id)[ =:#]{1,2})\d+/gi, "<n>"],
  [/\s+/g, " "],
];

function stable(text: string): string {
  return VOLATILE.reduce((result, [pattern, standIn]) => result.replace(pattern, standIn), text).trim();
}

/** Lines that only announce the error that follows them. */
const isPreamble: (line: string) => boolean = anyPattern(
  /^npm (?:error|ERR!) (?:code|errno|syscall|path) |COMPILATION ERROR|Tests run: |^thread '.* panicked at .*:$/,
);

/** A wrapper's word that its command failed, which is the same whatever went wrong. */
const isWrapper: (line: string) => boolean = anyPattern(
  /^\s*(?:error|Error:|ELIFECYCLE) +Command failed with exit code \d+\.?$|^error: (?:Recipe|script) .* (?:exit|exited with) code/,
  /^make.*\*\*\* .*Error \d+$|^info Visit |^npm (?:error|ERR!) (?:Lifecycle script|command|workspace|location|A complete log)/,
);

function firstError(lines: string[]): string | undefined {
  return lines.find((line) => statesError(line) && !isPreamble(line) && !namesFailingTest(line));
}

function failingTest(lines: string[]): { name: string; error?: string; all: string[] } | undefined {
  for (const { pattern, followsItsError } of FAILING_TESTS) {
    const at = lines.findIndex((line) => pattern.test(line));
    const name = pattern.exec(lines[at] ?? "")?.[1];
    if (name === undefined) continue;
    const after = lines.slice(at + 1, at + NEARBY);
    const next = after.findIndex((line) => pattern.test(line));
    const details = next < 0 ? after : after.slice(0, next);
    const before = followsItsError ? lines.slice(Math.max(0, at - NEARBY), at) : [];
    // A Rust panic's message is whatever its next line says.
    const panic = details.find((_, nth) => /^thread '.* panicked at .*:$/.test(details[nth - 1] ?? ""));
    // Mocha's heading names the suite, and the test follows on a line of its own.
    const mochaTest = /^ {2}\d+\) /.test(lines[at] ?? "")
      ? details.find((line) => /^ {7,}\S.*:$/.test(line) && !statesError(line))
      : undefined;
    const error = panic ?? firstError(before) ?? firstError(details);
    const all = lines.flatMap((line) => pattern.exec(line)?.[1] ?? []);
    return { name: name + (mochaTest?.slice(0, -1) ?? ""), error, all };
  }
  return undefined;
}

/** Names a failure so that the same one, in another run or on another commit, gets the same `id`. */
export function signatureOf(checkName: string, excerpt: string): { id: string; title: string } {
  const said = ownLines(excerpt).filter((line) => line.trim() && !endsFailedStep(line) && !isWrapper(line));
  const lines = said.filter((line) => !isHarmlessLine(line));
  const test = failingTest(lines);
  const step = lines[0]?.startsWith("Run ") ? lines.shift() : undefined;
  const stated = test ? test.error : (firstError(lines) ?? lines.find(hintsAtError));
  const error = test ? stated : (stated ?? lines.at(-1));
  const parts = [test?.name ?? step?.slice("Run ".length), error].flatMap((part) => (part ? [stable(part)] : []));
  // A known flake must not cover for a test that fails beside it, nor a tool's closing words for what it listed.
  const context = new Set((test?.all ?? (stated ? [] : said.slice(-LAST_WORDS))).map(stable));
  const identity = [checkName, parts, ...(context.size > 1 ? [...context].sort() : [])];
  const id = new Bun.CryptoHasher("sha256").update(JSON.stringify(identity)).digest("hex");
  const title = (test || step ? parts : [checkName, ...parts]).join(": ");
  return { id: id.slice(0, 16), title: title.length > LONGEST_TITLE ? `${title.slice(0, LONGEST_TITLE - 1)}…` : title };
}
