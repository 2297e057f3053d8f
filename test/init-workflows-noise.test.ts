import { expect, test } from "bun:test";
import fc from "fast-check";
import { commandsIn } from "../src/scripts/shell/commands.ts";
import { runs } from "./support/fuzz.ts";
import { ci, draftOf, machineWith, steps, uses } from "./support/workflows.ts";
import { World } from "./support/world.ts";

test("a step that only fills the log is dropped, and one that could fail stays", async () => {
  const noise = [
    'echo "::add-matcher::.github/tap.json"',
    'echo "Node: $(node -v)"\nnpm --version',
    "gcc --version || true\nrustc -vV\ngo env",
    "pwd && ls -la .",
    'echo "done" >> $GITHUB_STEP_SUMMARY',
    'git config --global user.name "A robot"',
  ];
  const kept = [
    "ls dist/index.js",
    "./out/node --version",
    "app --version",
    "node -v | grep v22",
    'echo "$(./check)"',
    'echo "${NEEDED:?}"',
    "echo a > file",
    'echo "A=b" >> $GITHUB_ENV',
    "go env -w CGO_ENABLED=0",
    "npm run lint",
  ];
  const { commands, states } = await draftOf(ci({ job: steps(...noise, ...kept) }));
  expect([commands, states.job]).toEqual([kept, "covered"]);
});

test("a name for commits stays where a test may commit", async () => {
  const job = ['git config --global user.name "A robot"', "npm test"];
  expect((await draftOf(ci({ job: steps(...job) }))).commands).toEqual(job);
});

test("the version that a setup action hands on is that of each run, and an install after it is reused", async () => {
  using world = new World();
  const version = (text) => world.program("go", `#!/bin/sh\necho go version go${text} linux/amd64\n`);
  const setup = uses("actions/setup-go@v5", {}, { id: "go" });
  const same = { name: "Same", run: 'test "${{ steps.go.outputs.go-version }}" = "$(cat version)"' };
  version("1.1.0");
  const jobs = { used: steps(setup, "go mod download", same), unused: steps(setup, "go vet") };
  const repo = await world.repo("app", { version: "1.2.0", ...ci(jobs) });
  const { json } = await repo.drover(["init", "--json"]);
  expect(json.checks.map(({ name }) => name)).toEqual([
    "used: Read go-version",
    "used: Install",
    "used: Same",
    "unused: go vet",
  ]);
  expect(Bun.TOML.parse(json.config).checks[0].inputs).toBe("install");
  await repo.commit();
  expect((await repo.drover(["check"])).code).toBe(1);
  version("1.2.0");
  expect((await repo.drover(["check"])).code).toBe(0);
});

test("a job that another repository's workflow starts keeps its variables and its Cargo checks", async () => {
  const runs = [
    "echo RUSTFLAGS=-Dwarnings >> $GITHUB_ENV",
    "cargo bench --no-run",
    "cargo miri test",
    "cargo fuzz check",
  ];
  const job = { needs: "gate", if: "needs.gate.outputs.go", ...steps(uses("dtolnay/rust-toolchain@clippy"), ...runs) };
  const files = ci({ gate: { uses: "a/b/.github/workflows/gate.yml@main" }, job });
  const { commands, states, tasks } = await draftOf(files, { machine: machineWith({ rustup: ["nightly"] }) });
  expect([commands, states.job]).toEqual([runs, "covered"]);
  expect(tasks.at(-1).env.RUSTUP_TOOLCHAIN).toBe("nightly");
});

test("Meson's action becomes its commands", async () => {
  const job = steps(uses("BSFishy/meson-build@v1", { action: "test", "meson-version": "1.4.1" }));
  expect((await draftOf(ci({ job }))).commands).toEqual([
    "pip install meson==1.4.1 ninja\nmeson setup build\nmeson test -C build",
  ]);
});

test.each([
  ['A="b c" B=$(x y) run it', ["run it", "x y"]],
  ['echo "a; deploy (now)"', ["echo a; deploy (now)"]],
  ['echo "a; deploy" > x.sh', ["echo a; deploy > x.sh", "a", "deploy"]],
  ['sh -c "a && b"', ["a", "b"]],
  ["cp $(ls a) b 2>&1", ["cp $ b", "ls a"]],
  ['A=(a "$(b)") C=$(( $(d) + 1 ))', ["b", "d"]],
  ["bash <<END\na\nEND\nb # c", ["bash", "b", "a"]],
  ["echo don't\ndeploy", ["echo dont", "dont", "deploy"]],
])("finds the commands in %j", (script, lines) => {
  expect(commandsIn(script).map((words) => words.join(" "))).toEqual(lines);
});

test("any mix of quotes and brackets is cut to the end, and hides no command on an earlier line", () => {
  const marks = [
    '"',
    "'",
    "`",
    "$(",
    "$((",
    "${",
    "a=(",
    "<(",
    "(",
    ")",
    "}",
    "\\",
    ";",
    "\n",
    " ",
    "echo ",
    "[[ ",
    " ]]",
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...marks), { maxLength: 30, size: "max" }), (parts) => {
      expect(commandsIn(`first\n${parts.join("")}`)[0]).toEqual(["first"]);
    }),
    runs(5_000),
  );
});

test("a variable's value hides no command after it", async () => {
  const script = 'A="${B%%"x"}"\nC="$A"\nD="it\'s"\nE=$D\nnpm publish\nF="${G}"';
  const { commands, said } = await draftOf(ci({ job: steps(script) }));
  expect(commands).toEqual([]);
  expect(said).toContain("it may publish, as it calls npm");
});
