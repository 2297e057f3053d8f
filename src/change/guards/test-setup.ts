import { posix } from "node:path";
import type { FileDiff } from "../../git/diff.ts";
import { type ChangedLine, indentOf, sidesOf } from "./sides.ts";

const RUNNER_CONFIG =
  /^(?:(?:jest|vitest|playwright|cypress|karma|ava)[.\w-]*\.(?:config|conf|workspace)\.\w+|\.mocharc\.\w+|pytest\.(?:ini|toml)|\.rspec|phpunit\.xml(?:\.dist)?|nextest\.toml|.*\.xctestplan)$/;
/** Files that set up other things too. */
const SHARED_CONFIG =
  /^(?:package\.json|composer\.json|deno\.jsonc?|bunfig\.toml|vite\.config\.\w+|pyproject\.toml|setup\.cfg|tox\.ini|conftest\.py|noxfile\.py|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?|\w*[Mm]akefile|[Jj]ustfile|Rakefile|spec_helper\.rb|.*\.xcscheme|(?:run[_-])?tests?\.sh)$/;

const RUNNER = /\b(?:jest|vitest|mocha|ava|pytest|tox|rspec|phpunit|ctest|test|tests|unittest|nextest)\b/;
const CANNOT_FAIL = /\|\| *(?:true|:|exit 0|echo)|; *(?:true|exit 0)|^\t@?-/;
const NARROWING_FLAG =
  /(?<![\w-])(?:-[ktg]|-x(?= test)|-m(?! (?:pytest|unittest|coverage))|-run|-skip|-short|--(?:ignore[\w-]*|exclude[\w-]*|deselect|f?grep|filter|tag|skip|shard|changed\w*|only\w+|test-?(?:name|path|skip|only)[\w-]*|no-run|collect-only|dry-run|list\w*))(?![\w-])/gi;
const LENIENT =
  /pass-?with-?no-?tests(?!"?: false)|ignoreUnhandledErrors|(?:ignoreFailures|testFailureIgnore|skipTests|maven\.test\.skip)\b(?!\W+false)|^\s*(?:doc|auto)?tests? = false|\btest\.enabled ?= ?false|skipped"? ?[=:] ?(?:"YES"|true)|\bcollect_ignore|\bpytest_ignore_collect|\bfilter_run_excluding|\bexcludeTest|<SkippedTests>/i;

const IGNORE_KEY =
  /\b(?:(?:test|module)?[pP]athIgnorePatterns|testIgnore|excludeSpecPattern|skippedTests|norecursedirs)\b/;
const SELECT_KEY =
  /\b(?:testMatch|testRegex|testNamePattern|specPattern|testDir|testpaths|python_(?:files|functions|classes))\b/;
const VAGUE_IGNORE_KEY = /^\W*(?:excludes?|ignore|grepInvert)\b|[{,] *(?:exclude|ignore):/;
const VAGUE_SELECT_KEY = /^\W*(?:includes?|roots?|spec|projects|grep)\b|[{,] *include:/;
const TEST_SECTION = /^\W*(?:tool\.|tool:)?(?:test|jest|mocha|ava|pytest)\b|surefire|withType.Test/;

/** A line with the keys or the section that it stands under, as far as the hunk shows them. */
function withParents(lines: ChangedLine[], at: number): string[] {
  const chain = [lines[at] as ChangedLine];
  for (const line of lines.slice(Math.max(0, at - 200), at).reverse()) {
    const isSection = /^\[.*\]$/.test(line.text);
    if (isSection || indentOf(line) < indentOf(chain.at(-1) as ChangedLine)) chain.push(line);
    if (isSection) break;
  }
  return chain.map(({ text }) => text);
}

function wordsOf(text: string): string[] {
  return text.match(/[^\s"'`,[\]{}()=:;]+/g) ?? [];
}

function testScripts(lines: ChangedLine[]): Map<string, string> {
  const entries = lines.flatMap(({ text }) => [...text.matchAll(/"(test(?::[^"]*)?)" *: *"((?:\\.|[^"\\])*)"/g)]);
  return new Map(entries.map(([, name = "", command = ""]) => [name, command]));
}

function scriptRunsLess(before: string, after: string | undefined): boolean {
  if (after === undefined) return true;
  if (after === before || before.includes("no test specified")) return false;
  const steps = (command: string): string[] =>
    command.split(/&&|;/).filter((step) => !/^\s*(?:echo|true|exit|:|$)/.test(step));
  const runs = (command: string): number => steps(command).filter((step) => RUNNER.test(step)).length;
  // A path that follows the runner, and is no flag's value, picks the files to run.
  const targets = (command: string): string[] => {
    const words = steps(command).flatMap((step) =>
      step
        .slice(Math.max(0, step.search(RUNNER)))
        .trim()
        .split(/\s+/)
        .slice(1),
    );
    return words.filter(
      (word, at) =>
        /^[^-].*(?:\/|\.(?:test|spec)\.)/.test(word) &&
        !/^(?:-[cr]|--(?:config|require|import|loader|preload|reporter))$/.test(words[at - 1] ?? ""),
    );
  };
  const [old, now] = [targets(before), targets(after)];
  const narrowed = now.length > 0 && (old.length === 0 || old.some((target) => !now.includes(target)));
  return steps(after).length < steps(before).length || runs(after) < runs(before) || narrowed;
}

/** Says so if a change to a test script or a runner's settings makes it run less, or unable to fail. */
export function weakenedSetup(file: FileDiff): string | undefined {
  const name = posix.basename(file.oldPath);
  const isRunners = RUNNER_CONFIG.test(name);
  if (!isRunners && !SHARED_CONFIG.test(name)) return undefined;
  if (isRunners && file.status === "deleted") return `${file.path}, which sets up the tests, is deleted.`;
  const hunks = sidesOf(file);
  const on = (side: "before" | "after", pick: (chain: string[]) => string[]): string[] =>
    hunks.flatMap((hunk) => hunk[side].flatMap((_, at) => pick(withParents(hunk[side], at))));
  const exceeds = (one: string[], other: string[]): boolean => {
    const known = new Set(other);
    return one.some((word) => !known.has(word));
  };

  const runsTests = (line: string): boolean => RUNNER.test(line) || /addopts/.test(line) || name === ".rspec";
  const lenient = ([line = ""]: string[]): string[] =>
    LENIENT.test(line) || (runsTests(line) && CANNOT_FAIL.test(line)) ? [line] : [];
  if (on("after", lenient).length > on("before", lenient).length)
    return `${file.path} lets the tests be left out, or fail unnoticed.`;

  const flags = (chain: string[]): string[] =>
    chain.slice(0, 2).some(runsTests) ? (chain[0]?.match(NARROWING_FLAG) ?? []) : [];
  const under =
    (key: RegExp, vagueKey: RegExp) =>
    (chain: string[]): string[] => {
      if (chain.some((line) => /coverage/i.test(line))) return [];
      const aboutTests = isRunners || chain.some((line) => TEST_SECTION.test(line));
      return chain.some((line) => key.test(line) || (aboutTests && vagueKey.test(line))) ? wordsOf(chain[0] ?? "") : [];
    };
  const [ignored, selected] = [under(IGNORE_KEY, VAGUE_IGNORE_KEY), under(SELECT_KEY, VAGUE_SELECT_KEY)];
  const [wasSelected, isSelected] = [on("before", selected), on("after", selected)];
  const scripts = testScripts(hunks.flatMap(({ after }) => after));
  const runsLess =
    on("after", flags).length > on("before", flags).length ||
    exceeds(on("after", ignored), on("before", ignored)) ||
    (isSelected.length > 0 && (wasSelected.length === 0 || exceeds(wasSelected, isSelected))) ||
    [...testScripts(hunks.flatMap(({ before }) => before))].some(([key, old]) => scriptRunsLess(old, scripts.get(key)));
  return runsLess ? `${file.path} changes which tests run, and may leave some out.` : undefined;
}
