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

test.each([
  ["script", "", "$("],
  ["script", "", '"${'],
  ["script", "", "[[ "],
  ["script", "", "(("],
  ["script", "", "a <<E\n"],
  ["script", "", "case "],
  ["script", "", "case a in\n"],
  ["script", "", "env "],
  ["command", "", "fmt"],
  ["command", "", "a "],
  ["command", "remark -", "o"],
  ["step", "", "\n"],
  ["step", "a", " "],
  ["Makefile", "", "define a\n"],
  ["Makefile", "a:\n\t", "$("],
  ["Makefile", "A = a", " "],
  ["program", "", "open("],
  ["program", "", "\n"],
  ["comment", "", "Greptile"],
  ["comment", "", "# \n"],
  ["comment", "", "<!-- tips_start -->"],
  ["comment", VERDICT, "- a b. "],
  ["comment", `${VERDICT}a b`, ":"],
  ["suggestion", "", "\n"],
  ["yarn.lock", "", "@"],
])("a %s of %j and many %j is read in step with its length", (kind, start, piece) => {
  expect(growsInStep(READERS[kind], (length) => `${start}${piece.repeat(length / piece.length)}.a`)).toBe(true);
});
