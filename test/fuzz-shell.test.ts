// Bash judges what drover reads in shell text. It runs only scripts of these grammars, whose programs are functions.
import { afterAll, expect, test } from "bun:test";
import fc from "fast-check";
import { RepoFiles } from "../src/scripts/repo-files.ts";
import { commandsIn, quoted } from "../src/scripts/shell/commands.ts";
import { mayEditScripts, mayRewrite, runsTests, usesNetwork } from "../src/scripts/shell/effects.ts";
import { Makefile } from "../src/scripts/shell/makefile.ts";
import { reach } from "../src/scripts/shell/reach.ts";
import { readWord, tokensOf } from "../src/scripts/shell/tokens.ts";
import { CHECKOUT, trace } from "../src/scripts/shell/trace.ts";
import { chainOf, commandLine } from "../src/scripts/split/shell-text.ts";
import { strayIn } from "../src/setup/init/harm/strays.ts";
import { statementsOf } from "../src/setup/init/workflows/script.ts";
import { fromWorkflows } from "../src/setup/init/workflows/workflows.ts";
import { crlf, damaged, madeOf, noise, oneOf, pieces, runs, soup } from "./support/fuzz.ts";
import { CI, machineWith, workflow } from "./support/workflows.ts";
import { World } from "./support/world.ts";

const world = new World();
afterAll(() => world[Symbol.dispose]());

const BASH = Bun.which("bash");
const PROGRAMS = ["one", "two", "three"];
const FUNCTIONS = PROGRAMS.map((name) => `${name}() { printf '%s\\0' ${name} "$@" END-OF-CALL >&3; }\n`).join("");

/** The calls that bash makes, and what it complains of. */
function inBash(script) {
  const argv = [BASH, "--norc", "-c", `exec 3>&1 >/dev/null\n${FUNCTIONS}${script}`];
  const { stdout, stderr } = Bun.spawnSync(argv, { cwd: world.root, env: { PATH: "/nowhere", LC_ALL: "C" } });
  const calls = stdout.toString().split("END-OF-CALL\0").slice(0, -1);
  return { calls: calls.map((call) => call.split("\0").slice(0, -1)), complaint: stderr.toString() };
}

function filesOf(contents) {
  const entries = Object.keys(contents).map((path) => ({ path, mode: "100644" }));
  return new RepoFiles(entries, (path) => contents[path]);
}

const SIGNS = pieces("a é · ; & | ( ) { } # < > = * <<END ]]");
const word = madeOf(
  [
    oneOf("a", "-x", "b=c", "a#", "é"),
    oneOf(..."\"'\\$`;&|()#< ").map((sign) => `\\${sign}`),
    madeOf([...SIGNS, ...'"\\$`\n'], 4).map((text) => `'${text}'`),
    madeOf([...SIGNS, "'", "\n", '\\"', "\\\\", "\\$", "\\`", "\\a", "\\\n"], 4).map((text) => `"${text}"`),
  ],
  3,
  1,
);
const simple = fc.tuple(oneOf(...PROGRAMS), fc.array(word, { maxLength: 2 })).map((words) => words.flat().join(" "));

const { script } = fc.letrec((tie) => ({
  command: fc.oneof(
    { maxDepth: 2, withCrossShrink: true },
    simple,
    fc
      .tuple(
        oneOf(
          "if true; then %; fi",
          "if false\nthen :\nelse\n  %\nfi",
          "for n in 1; do\n  %\ndone",
          "case x in\n  y | x) % ;;\nesac",
          "case x in x) % ;; esac",
          "( % )",
          "{ %; }",
          "{\n%\n}",
          "f() {\n%\n}\nf",
          "function g { %; }; g",
          "V=$( % )",
          ': "a $( % )"',
          "[[ a < b ]] && %",
          "{ :; } 2>&1 | { %; }",
          ": # it's\n%",
          ": <<END\nit's\nEND\n%",
          ": <<-'END'\n\t\"\n\tEND\n%",
          ': "a<<END"\n%\n: <<\\END\nEND\n:',
          ": <<< a && %",
          ": &&\n  %",
          ": && \n  %",
          ": && # a\n\n  %",
          ": <<A <<B\n'\nA\n\"\nB\n%",
          ": && \\\n  %",
        ),
        tie("script"),
      )
      .map(([around, inner]) => around.replace("%", () => inner)),
  ),
  script: fc
    .tuple(tie("command"), fc.array(fc.tuple(oneOf("; ", " && ", "\n", "\n\n"), tie("command")), { maxLength: 2 }))
    .map((parts) => parts.flat(2).join("")),
}));

test("a quoted word reaches its program as it was", () => {
  const text = madeOf([...SIGNS, ..."'\"\\$`\n~!", noise.map((one) => one.replaceAll("\0", ""))], 6);
  const property = fc.property(fc.array(text, { minLength: 1 }), (words) => {
    expect(inBash(commandLine(["one", ...words])).calls).toEqual([["one", ...words]]);
    for (const one of words) expect(readWord(quoted(one))).toEqual({ text: one, scripts: [] });
  });
  fc.assert(property, runs(60));
});

test("a command is cut into the words that bash gives it", () => {
  const property = fc.property(fc.array(word, { minLength: 1, maxLength: 8 }), (words) => {
    const line = `one ${words.join(" ")}`;
    expect([tokensOf(line).map(({ text }) => readWord(text).text)]).toEqual(inBash(line).calls);
  });
  fc.assert(property, runs(100));
});

test("every program that bash runs is found, with either line ending", () => {
  const property = fc.property(script, (text) => {
    const { calls, complaint } = inBash(text);
    fc.pre(complaint === "");
    const ran = calls.map(([program]) => program);
    for (const written of [text, crlf(text)]) {
      expect(commandsIn(written).map(([program]) => program)).toEqual(expect.arrayContaining(ran));
      expect(trace(written, CHECKOUT, {}).map(({ program }) => program)).toEqual(expect.arrayContaining(ran));
    }
  });
  fc.assert(property, runs(200));
});

test("a script's statements do one by one what the script does", () => {
  const property = fc.property(script, (text) => {
    const whole = inBash(text);
    fc.pre(whole.complaint === "");
    const apart = statementsOf(text).map((statement) => `eval ${quoted(statement)}`);
    expect(inBash(apart.join("\n"))).toEqual(whole);
  });
  fc.assert(property, runs(100));
});

test("what is read as a chain makes the calls that bash makes", () => {
  const plain = oneOf(...pieces(`a -x a#b #a '' 'a·b' "a'b" '"' "a·&&·b" '#' a'b'"c" \\a $a ; '¶#'`));
  const link = fc.tuple(oneOf(...PROGRAMS), fc.array(plain, { maxLength: 2 })).map((words) => words.flat().join(" "));
  const joint = oneOf(" && ", "&&", " &&\n  ", "\n", "\n\n", "\n# it's\n", " &&#a\n");
  const property = fc.property(link, fc.array(fc.tuple(joint, link), { maxLength: 3 }), (...parts) => {
    const text = parts.flat(2).join("");
    const chain = chainOf(text);
    fc.pre(chain !== undefined);
    expect(chain.map(({ words }) => words)).toEqual(inBash(text).calls);
  });
  fc.assert(property, runs(150));
});

const SHELL =
  pieces(String.raw`" ' \ $( ) ( ${"` ${"} } { ; && | > <<E ¶E¶ case·x·in¶ esac $A A= A=( eval· sh·-c· cd· rm·-rf·
  ~ .. / * [ make· npm·run· a ./a.sh sudo· xargs· trap· for·A·in· constructor __proto__ $constructor`);

test("any script can be followed through any file that it calls", () => {
  const text = soup(
    ...SHELL,
    ...pieces(`a: a:·a ¶\t $(A) $(call·A, $(constructor) $@ % A·=· define·A¶ endef include· {{A}} [testenv]¶ commands·=·
      def·a task·:a @ tasks:¶··a:¶····cmds:·[ {"scripts":{"a": {"tasks":{"a":`),
  );
  const callers = {
    Makefile: "make a",
    justfile: "just a",
    "a.sh": "./a.sh",
    "tox.ini": "tox -e a",
    "noxfile.py": "nox -s a",
    Rakefile: "rake a",
    "Taskfile.yml": "task a",
    "composer.json": "composer a",
    "deno.json": "deno task a",
    "package.json": "npm run a",
  };
  const property = fc.property(oneOf(...Object.entries(callers)), text, text, ([path, call], content, rest) => {
    const files = filesOf({ [path]: path === "package.json" ? JSON.stringify({ scripts: { a: content } }) : content });
    const task = { script: `${call}\n${rest}`, cwd: ".", env: { A: rest } };
    expect(reach(files, task).map(({ words }) => words.join(" "))).toContain(call);
    for (const ask of [mayEditScripts, mayRewrite, runsTests, usesNetwork]) expect(ask(files, task)).toBeBoolean();
    expect([undefined, "ends", "deletes", "writes"]).toContain(strayIn(files, task)?.does);
  });
  fc.assert(property, runs(200));
});

test("a Makefile's recipe is found through any way of writing its variables, with CRLF and a BOM too", () => {
  const assignment = oneOf(
    ...["A = %", "A := %", "A ?= %", "A += %", "export A = %", "override A=%", "A = % # why", "A = \\\n  %"],
    ...["define A\n%\nendef", "B = %\nA = $(B)", "ifdef X\nA = %\nendif", "A = $(strip %)", "A = $(if x,%)"],
  );
  const rule = oneOf("a:\n\t%", "a: ; %", "b a::\n\t@%", "a: b # why\n\n# why\n\t-%", "a:\n\ttrue && \\\n\t%");
  const property = fc.property(assignment, rule, oneOf("$(A)", "${A}", "$(call A)", "$A"), (set, made, use) => {
    const text = `${set.replace("%", "one two")}\n${made.replace("%", () => use)}\n`;
    for (const written of [text, `\uFEFF${crlf(text)}`]) {
      const recipe = new Makefile(filesOf({ Makefile: written }), "Makefile").recipeOf("a");
      expect(commandsIn(recipe)).toContainEqual(["one", "two"]);
    }
  });
  fc.assert(property, runs(300));
});

test("any workflow gives a draft", async () => {
  const expression = madeOf(
    pieces(`matrix.a env.A github.ref steps.a.outputs.b needs.a.result secrets.A constructor .constructor .* [0] 'a' 1
      null ·==· ·&&· ·||· ! ( ) , fromJSON( fromJSON('{') format('{1}',1) contains( hashFiles('[') always()`),
    4,
  );
  const value = madeOf([expression.map((one) => `\${{ ${one} }}`), oneOf(...SHELL), oneOf("npm test", "20", "\n")], 4);
  const action = oneOf(...pieces("checkout setup-node setup-python cache upload-artifact download-artifact"));
  const given = fc.dictionary(oneOf(...pieces("path name ref node-version python-version-file pattern")), value);
  const step = fc.oneof(
    fc.record({ run: value, if: expression, shell: value, "working-directory": value }, { requiredKeys: ["run"] }),
    fc.record({ uses: action.map((name) => `actions/${name}@v4`), with: given }),
  );
  const job = fc.record(
    {
      steps: fc.array(step, { maxLength: 3 }),
      needs: oneOf("a", "b", "constructor"),
      env: fc.record({ A: value }),
      strategy: fc.record({ matrix: fc.oneof(value, fc.record({ a: fc.array(value, { maxLength: 2 }) })) }),
      services: fc.record({ db: fc.record({ image: oneOf("postgres", "redis:7", "constructor"), options: value }) }),
    },
    { requiredKeys: ["steps"] },
  );
  const whole = fc
    .dictionary(oneOf("a", "b", "constructor"), job, { minKeys: 1, maxKeys: 2 })
    .map((jobs) => workflow(jobs).replaceAll('"steps":', '"runs-on":"ubuntu-latest","steps":'));
  const text = fc.oneof(
    { weight: 4, arbitrary: whole },
    whole.chain((one) => damaged(one, noise)),
  );
  const property = fc.asyncProperty(text, async (written) => {
    const draft = await fromWorkflows(filesOf({ [CI]: written }), {
      accepted: new Set(),
      platform: "linux",
      machine: machineWith(),
    });
    expect(draft.jobs).toBeArray();
  });
  await fc.assert(property, runs(150));
});
