export interface TestEvidence {
  passed: number;
  failed: number;
}

// No summary is longer, and the cap bounds the work that the patterns do on a line.
const LONGEST_LINE = 300;

const PYTEST_COUNT = String.raw`\d+ (?:subtests )?(?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|rerun)`;
const PYTEST_COUNTS = `(?:^|: |-> |→ )(${PYTEST_COUNT}(?:, ${PYTEST_COUNT})*)`;

/** Lines whose first group counts tests. */
const SUMMARIES = [
  new RegExp(String.raw`${PYTEST_COUNTS} in [\d.]+(?:s| seconds)(?: \([\d:]+\))?\.?$`),
  /^Tests: ((?:\d+ [a-z]+, )+)\d+ total$/, // Jest
  /^Tests (\d+ [a-z ]+(?:\| \d+ [a-z ]+)*)\(\d+\)$/, // Vitest
  /^test result: (?:ok|FAILED)\. (\d+ passed; \d+ failed);/, // cargo
];

/** Lines that show a failure which the counts of tests may leave out, such as a file that did not load. */
const FAILURES = [
  /^(?:--- FAIL:|FAIL(?: |$)|\(fail\) |panic: )/,
  /^(?:FAILED|ERROR) (?:collecting |\S+\.py\b)/,
  /^(?:Test Suites:|Test Files|Tests:?|Snapshots:?|Errors) (?:.* )?[1-9]\d* (?:failed|errors?)\b/,
  /^(?:test result: FAILED|error\[E\d+\]|error: (?:test failed|doctest failed|could not compile))/,
  /^!+ (?:Interrupted|KeyboardInterrupt)/,
  /(?:^|: |-> |→ )(?:\d+ [a-z]+, )*[1-9]\d* (?:fail|failed|errors?)(?:$|,| in \d)/,
];

/** The lines that a reader of the description sees. In code, `<!--` is ordinary text. */
function* visibleLines(body: string): Generator<string> {
  let fence: string | undefined;
  let hidden = false;
  for (const line of Bun.stripANSI(body).split(/\r\n?|\n/)) {
    const marker = hidden ? undefined : /^ {0,3}(`{3,}(?!.*`)|~{3,})/.exec(line.slice(0, LONGEST_LINE))?.[1];
    if (marker && !fence) fence = marker;
    else if (fence && marker?.startsWith(fence)) fence = undefined;
    else if (fence) yield line;
    else {
      let shown = "";
      for (const piece of line.split(/((?<!`)<!--|-->)/)) {
        if (piece === "<!--") hidden = true;
        else if (hidden) hidden = piece !== "-->";
        else shown += piece;
      }
      yield shown;
    }
  }
}

/** Without Markdown's quoting, bullets and emphasis, pytest's rules of `=`, or colours that lost their escape. */
function bare(line: string): string {
  return line
    .replace(/\s+/g, " ")
    .slice(0, LONGEST_LINE)
    .replace(/[`*]|␛?\[[\d;]+m/g, "")
    .replace(/^[ >=]*(?:- (?:\[x\] )?)?[ =]*|[ =]+$/g, "");
}

function count(counts: string, outcome: RegExp): number {
  return [...counts.matchAll(outcome)].reduce((sum, match) => sum + Number(match[1]), 0);
}

/** Adds up the test runners' summary lines in a PR's description. Go prints no count, so its packages are counted. */
export function testEvidence(body: string): TestEvidence | undefined {
  const total = { passed: 0, failed: 0 };
  let sawFailure = false;
  let bunPassed = 0;
  for (const visible of visibleLines(body)) {
    const line = bare(visible);
    // An unticked box is a plan, not a result.
    if (line.startsWith("[ ]")) continue;
    sawFailure ||= FAILURES.some((pattern) => pattern.test(line));
    const counts = SUMMARIES.map((pattern) => pattern.exec(line)?.[1]).find(Boolean);
    if (counts) {
      total.passed += count(counts, /(\d+) passed/g);
      total.failed += count(counts, /(\d+) (?:failed|error|subtests failed)/g);
    } else if (/^\d+ pass$/.test(line)) {
      // Bun always prints its failures next, so a count without them was cut short.
      bunPassed = Number.parseInt(line, 10);
    } else if (/^\d+ fail$/.test(line)) {
      total.passed += bunPassed;
      total.failed += Number.parseInt(line, 10);
      bunPassed = 0;
    } else if (/^ok \S+ (?:[\d.]+s|\(cached\))(?: coverage: [^[]*)?$/.test(line)) total.passed++;
    else if (/^FAIL \S+ (?:[\d.]+s|\[\w+ failed\])$/.test(line)) total.failed++;
  }
  if (sawFailure) total.failed ||= 1;
  return total.passed + total.failed > 0 ? total : undefined;
}
