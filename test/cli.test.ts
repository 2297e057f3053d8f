import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { buildProgram } from "../src/cli/program.ts";
import { commandAgent } from "./support/agents.ts";
import { APP, MENDS } from "./support/babysit.ts";
import { hostRepo } from "./support/forges.ts";
import { findProgram, testWith } from "./support/programs.ts";
import { standInManagers } from "./support/service.ts";
import { projectRoot, World } from "./support/world.ts";

const DROVER = join(projectRoot, "bin/drover");

function below(parent, above = []) {
  const visible = parent.createHelp().visibleCommands(parent);
  return parent.commands
    .filter((command) => visible.includes(command))
    .flatMap((command) => {
      const path = [...above, command.name()];
      return [{ command, path, name: path.join(" ") }, ...below(command, path)];
    });
}

const program = await buildProgram();
const commands = below(program);

function helpOf(command, width = 80) {
  let text = "";
  command.configureOutput({ writeOut: (part) => (text += part), getOutHelpWidth: () => width }).outputHelp();
  return text;
}

describe("help", () => {
  test("every command is in a group, and has examples of its own", () => {
    expect(program.commands.filter((command) => command.helpGroup() === "More:")).toEqual([]);
    for (const { command, name } of commands) expect(helpOf(command).split("Examples:")[1]).toContain(`drover ${name}`);
  });

  test("it fits 40 columns, but for the lines that are to be typed", () => {
    for (const command of [program, ...commands.map(({ command }) => command)]) {
      const lines = helpOf(command, 40).split("Examples:")[0].split("\n").slice(1);
      expect(lines.filter((line) => line.length > 40)).toEqual([]);
    }
  });

  test("a closed pipe is quiet", async () => {
    using world = new World();
    const script = 'for args in --help "" status "completion fish"; do (sleep 0.05; "$0" $args) | true; done';
    expect((await world.run(["sh", "-c", script, DROVER])).stderr).toBe("");
  });
});

describe("failures", () => {
  // These two run until they are stopped.
  const finite = commands.filter(({ name }) => !["dashboard", "service run"].includes(name));
  const leaves = finite.filter(({ command }) => command.commands.length === 0 || command.options.length > 0);
  const takesJson = (command) =>
    command.parent && (command.options.some(({ long }) => long === "--json") || takesJson(command.parent));

  function argumentsOf({ command, path }) {
    const values = command.registeredArguments
      .filter(({ required }) => required)
      .map(({ argChoices }) => argChoices?.[0] ?? "1");
    const flags = command.options.filter(({ mandatory }) => mandatory).flatMap(({ long }) => [long, "x"]);
    return [...path, ...values, ...flags, ...(takesJson(command) ? ["--json"] : [])];
  }

  async function expectTidy(world, lines, cwd) {
    const codes = [];
    const queue = [...lines];
    const work = async () => {
      for (let args = queue.shift(); args; args = queue.shift()) {
        const { code, stdout, stderr } = await world.drover(args, { cwd });
        expect(`${args}: ${stderr}`).not.toMatch(/^\s+at .*:\d+/m);
        expect([0, 2]).toContain(code);
        codes.push(code);
        if (!args.includes("--json")) continue;
        expect(() => JSON.parse(stdout), `${args}: ${stdout}`).not.toThrow();
        if (stderr.startsWith("drover: ")) expect(JSON.parse(stdout)).toEqual({ error: stderr.slice(8, -1) });
      }
    };
    await Promise.all([work(), work()]);
    return codes;
  }

  function machine() {
    const world = new World();
    standInManagers(world);
    world.program("claude", "#!/bin/sh\nexit 1\n");
    return world;
  }

  test("outside a repository", async () => {
    using world = machine();
    expect(await expectTidy(world, leaves.map(argumentsOf))).toContain(2);
  }, 60_000);

  test("with broken settings", async () => {
    using world = machine();
    const repo = await world.repo("app", APP);
    world.settings("[agent");
    expect(await expectTidy(world, [["--json"], ["service", "run"], ...leaves.map(argumentsOf)], repo.dir)).toContain(
      2,
    );
  }, 60_000);

  test("with bad arguments", async () => {
    using world = machine();
    const unknown = commands
      .filter(({ name }) => !name.includes(" "))
      .map(({ path }) => [...path, "--json", "--bogus"]);
    const wrong = [
      "chekc",
      "check -j 0",
      "post",
      "task say x y",
      "skills install vim",
      "status --watch",
      "status extra",
    ];
    const lines = [...unknown, ...wrong.map((line) => [...line.split(" "), "--json"]), ["task"], ["--json", "log"]];
    expect(new Set(await expectTidy(world, lines))).toEqual(new Set([2]));
    expect((await world.drover(["chekc", "--json"])).json.error).toContain("Did you mean check?");
  }, 60_000);
});

describe("bare drover", () => {
  test("outside a repository and on an unborn branch", async () => {
    using world = new World();
    expect((await world.drover(["--json"])).json).toMatchObject({
      inRepository: false,
      next: { command: "drover doctor" },
    });
    const { stdout, code } = await (await world.repo()).drover([], { env: { FORCE_COLOR: "1", NO_COLOR: "1" } });
    expect(code).toBe(0);
    expect(stdout).toMatch(/^Branch {2}main, with no commit yet$.*^Next {4}drover init$/ms);
  });

  test("its advice leads from a config to a merge, and it asks no forge", async () => {
    using world = new World();
    const repo = await world.repo("app", APP);
    using hosted = await hostRepo("github", world, repo);
    commandAgent(world, MENDS);
    await repo.git("push", "-q", "origin", "main");
    await repo.git("switch", "-qc", "work", "--track", "origin/main");
    async function follow(command) {
      const asked = hosted.server.requests.length;
      const { json } = await repo.drover(["--json"]);
      expect(hosted.server.requests.length).toBe(asked);
      expect(json.next.command).toBe(command);
      const [program, ...args] = command.split(" ");
      await (program === "git" ? repo.git(...args) : repo.drover(args));
      return json;
    }

    await repo.commit({ "app.txt": "bug\n" });
    await follow("drover check");
    expect((await follow("drover log")).check).toMatchObject({ state: "failure", posted: false });
    await repo.commit({ "app.txt": "better\n" });
    await follow("drover check");
    await follow("drover open");
    expect(await follow("drover review")).toMatchObject({
      sync: "pushed",
      check: { posted: true },
      pull: { number: 1 },
    });
    expect((await follow("drover babysit")).review.verdict).toBe("approve");
    await follow("drover merge");
    await follow("git switch main");
  }, 60_000);
});

describe("completion", () => {
  const CASES = {
    ba: ["babysit"],
    "service st": ["start", "status", "stop"],
    "check --k": ["--keep-going"],
    "merge 12 --method ": ["merge", "rebase", "squash"],
    "merge --method squash --canc": ["--cancel"],
    "review --base dismiss --sa": ["--sarif"],
    "inbox show 1 --j": ["--json"],
    "skills install c": ["claude", "codex"],
    "service nee": [],
  };
  // zsh completes only at a terminal, so there its `_describe` is replaced by a function that prints the words.
  const DRIVERS = {
    bash: `eval "$("$D" completion bash)"
      while IFS= read -r line; do
        read -ra COMP_WORDS <<<"drover $line"; [[ $line == *' ' ]] && COMP_WORDS+=("")
        COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _drover; echo "\${COMPREPLY[*]}"
      done`,
    zsh: `compdef() { :; }; _describe() { print -r -- \${(M)\${\${(P)2}%%:*}:#$PREFIX*}; }; eval "$("$D" completion zsh)"
      while IFS= read -r line; do words=(drover "\${(@s: :)line}"); CURRENT=$#words PREFIX=$words[-1]; _drover; done`,
    fish: `$D completion fish | source
      for line in (string split \\n $LINES_TYPED); echo (complete -C "drover $line" | cut -f1); end`,
  };

  for (const [shell, driver] of Object.entries(DRIVERS)) {
    // Only bash is everywhere; DROVER_TEST_ZSH and DROVER_TEST_FISH name the others.
    const declare = shell === "bash" ? testWith(shell) : test.if(Boolean(findProgram(shell)));
    declare(shell, async () => {
      using world = new World();
      const typed = Object.keys(CASES).join("\n");
      const options = { stdin: `${typed}\n`, env: { D: DROVER, LINES_TYPED: typed } };
      const { stdout, stderr } = await world.run([findProgram(shell), "-c", driver], options);
      expect(stderr).toBe("");
      const offered = stdout
        .split("\n")
        .slice(0, -1)
        .map((line) => line.split(" ").filter(Boolean).sort());
      expect(offered).toEqual(Object.values(CASES));
    });
  }
});
