// What one line of a test runner's, compiler's or package manager's output says.

export function anyPattern(...patterns: RegExp[]): (line: string) => boolean {
  return (line) => patterns.some((pattern) => pattern.test(line));
}

/** Ends the part of an excerpt that explains the failure. */
export const ELSEWHERE = "[From steps that did not fail]";

export function ownLines(excerpt: string): string[] {
  const lines = excerpt.split("\n").map((line) => line.slice(0, 1000));
  return lines.includes(ELSEWHERE) ? lines.slice(0, lines.indexOf(ELSEWHERE)) : lines;
}

/** A test that passed, was skipped or only began, or a warning: its words prove nothing. */
export const isHarmlessLine: (line: string) => boolean = anyPattern(
  /^\s*(?:[✓✔√○↓◇▶﹣]|\((?:pass|skip|todo)\)|PASS(?:ED)?\b|ok\s|--- (?:PASS|SKIP)|=== [A-Z]+\s|# Subtest:)/,
  /\s(?:PASSED|SKIPPED|XFAIL|STARTED)(?:\s|$)|\.\.\. (?:ok|ignored|skipped)\b|^\S+\.py [.sx]+ +\[/,
  /^\s+\S+_test\.go:\d+: [Ss]kipping\b/,
  /^Test (?:[Cc]ase|[Ss]uite) '.*' (?:passed|started|skipped)/,
  /^\s*(?:npm warn|\[?warn(?:ing)?\b|\d+:\d+ +warning\b)/i,
);

/** Source code that a runner quotes around an error. */
export const isQuotedCode: (line: string) => boolean = anyPattern(/^\s*(?:> *)?\d+ ?[|│]/);

/** What a test was looking for, not what happened to it. */
export const isExpectation: (line: string) => boolean = anyPattern(
  /^\s*(?:expected\b|[->] )|\bexpected .* to (?:be|equal|throw|contain|include|match)|DID NOT RAISE/i,
  /^\s+(?:def |with |except |raise |assert )/,
);

/** The runner's word that a step is over, which says nothing of why. */
export const endsFailedStep: (line: string) => boolean = anyPattern(
  /^Error: (?:Process completed with exit code|The operation was canceled|The (?:action|process) .* (?:timed out|failed))/,
  /^\s*❌ +Failure - /,
);

/** Each captures a failing test's name. Headings of a failure's details come before entries in a list of results. */
export const FAILING_TESTS: { pattern: RegExp; followsItsError?: true }[] = [
  { pattern: /^\s*● (?!Console$)(.+)/ }, // Jest
  { pattern: /^\s*FAIL +(\S.* > .+)/ }, // Vitest
  { pattern: /^\(fail\) (.+)/, followsItsError: true }, // Bun
  { pattern: /^\s*not ok \d+ (?:- )?(?!.*# TODO)(.+)/ }, // TAP
  { pattern: /^_{3,} (\S.*?) _{3,}$/ }, // pytest
  { pattern: /^(?:FAILED|ERROR) (\S+\.py\S*)/ },
  { pattern: /^(?:FAIL|ERROR): (\w+ \([\w.]+\))/ }, // unittest
  { pattern: /^---- (\S+) stdout ----/ }, // Cargo
  { pattern: /^test (\S+) \.\.\. FAILED/ },
  { pattern: /^\s*\[(?:FAIL|PANICKED!|TIMEDOUT)\] (.+)/, followsItsError: true }, // Ginkgo
  { pattern: /^\s*--- FAIL: (\S+)/, followsItsError: true }, // Go
  { pattern: /^ {2}\d+\) (.+)/ }, // RSpec, Mocha, Playwright
  { pattern: /^(?!> Task)(\S.* > .+) FAILED$/ }, // Gradle
  { pattern: /^(?:\[ERROR\] |Error: +)?(?!Tests run|Error:)(\w\S*) .*<<< (?:FAILURE|ERROR)!/ }, // Maven
  { pattern: /^Test [Cc]ase '(.+)' failed/, followsItsError: true }, // XCTest
  { pattern: /^\s*[✕×✗✘✖] (?!\d+ problems?|failing tests:)(.+)/ },
];

export function namesFailingTest(line: string): boolean {
  return FAILING_TESTS.some(({ pattern }) => pattern.test(line));
}

/** A line that says what went wrong. */
export const statesError: (line: string) => boolean = anyPattern(
  /^\s*(?:Uncaught |Caused by: )?[\w.$:]*(?:Error|Exception)(?: \[\w+\])?(?::|$| at )/,
  /^\s*(?:error(?:\[\w+\])?:|error |fatal(?: error)?:|panic:|thrown:|Failure\/Error:|e: )/,
  /^(?:E {2,}\S|E: |\[ERROR\] +\S|ERROR:|FATAL\b|npm (?:error|ERR!) \S| ?ERR_PNPM_)/,
  /[:-] (?:fatal )?error(?: [A-Z]+\d+)?:|^\s*\d+:\d+ +error /,
  /^\s*(?:expect\(.*\)\.|assertion .*failed|'?test timed out|\^ this test timed out)/,
  /^\s*\S+\.go:\d+(?::\d+)?: |^\S+\.py:\d+:\d+: [A-Z]+\d+ |^thread '.* panicked at /,
  /^\s*\[FAILED\] (?!in \[)\S/,
  /Segmentation fault|: command not found|^curl: \(\d+\)|^Undefined symbols/,
);

/** A line that says only that something went wrong. */
export const hintsAtError: (line: string) => boolean = anyPattern(
  /\b(?:FAIL(?:ED|URES?)?|ERROR)\b|^Traceback |^\* What went wrong|^make.*\*\*\*|^Failures:/,
  /\b[1-9]\d* (?:fail(?:ed|ing|ures?)?|errors?)\b|^\s*(?:failed to|unable to|could not|cannot) /i,
);
