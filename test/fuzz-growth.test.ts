// Time grows no faster than the input, however often a piece is repeated or left open.
import { expect, test } from "bun:test";
import { fenced, inert } from "../src/forge/markdown.ts";
import { mergeLockfiles } from "../src/git/lockfile/merge.ts";
import { isCommand, substanceOf } from "../src/pull/observe/notices.ts";
import { RepoFiles } from "../src/scripts/repo-files.ts";
import { commandsIn } from "../src/scripts/shell/commands.ts";
import { mayRewrite } from "../src/scripts/shell/effects.ts";
import { CHECKOUT, trace } from "../src/scripts/shell/trace.ts";
import { statementsOf } from "../src/setup/init/workflows/script.ts";
import { growsInStep } from "./support/fuzz.ts";

function rewrites(script, contents = {}) {
  const entries = Object.keys(contents).map((path) => ({ path, mode: "100644" }));
  return mayRewrite(new RepoFiles(entries, (path) => contents[path]), { script, cwd: ".", env: {} });
}

const READERS = {
  script: (text) => [commandsIn(text), trace(text, CHECKOUT, {})],
  command: rewrites,
  step: statementsOf,
  Makefile: (text) => rewrites("make", { Makefile: text }),
  program: (text) => rewrites("python a.py", { "a.py": text }),
  comment: (text) => [substanceOf(text), isCommand(text, [])],
  suggestion: (text) => [fenced("diff", text), inert(text)],
  "yarn.lock": (text) => mergeLockfiles("yarn.lock", text, text, text),
};

const VERDICT = "Greptile Confidence Score: 5/5\n## Greptile Summary\n";

// A length is given where a shorter text would hide the square behind the linear work.
const REPEATS = [
  ["script", "", "$("],
  ["script", "", '"${'],
  ["script", "", "[[ ", 128_000],
  ["script", "", "(("],
  ["script", "", "a <<E\n", 128_000],
  ["script", "", "case ", 128_000],
  ["script", "", "env ", 128_000],
  ["command", "", "fmt", 128_000],
  ["command", "", "a "],
  ["command", "remark -", "o"],
  ["step", "", "\n"],
  ["step", "a", " "],
  ["Makefile", "", "define a\n", 128_000],
  ["Makefile", "a:\n\t", "$("],
  ["Makefile", "A = a", " "],
  ["program", "", "open("],
  ["program", "", "\n"],
  ["comment", "", "Greptile", 128_000],
  ["comment", "", "# \n"],
  ["comment", "", "<!-- tips_start -->", 512_000],
  ["comment", `${VERDICT}a b`, ":"],
  ["suggestion", "", "\n"],
  ["yarn.lock", "", "@"],
];

for (const [kind, start, piece, length] of REPEATS)
  test(`a ${kind} of ${JSON.stringify(`${start}${piece}${piece}…`)} is read in step with its length`, () => {
    const textOf = (size) => `${start}${piece.repeat(size / piece.length)}.a`;
    expect(growsInStep(READERS[kind], textOf, length)).toBe(true);
  });
