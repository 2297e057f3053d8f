// A task and a pull request's repairs, by the real claude against a scripted model.
import { expect } from "bun:test";
import { join } from "node:path";
import { ModelServer, realClaude } from "../support/agents.ts";
import { openedPull } from "../support/babysit.ts";
import { configOf, sh } from "../support/checks.ts";
import { testWith } from "../support/programs.ts";
import { taskRepo } from "../support/tasks.ts";
import { World } from "../support/world.ts";

const test = testWith("bwrap");

test("the real claude plans, implements and is attached to", async () => {
  using world = new World();
  using app = await taskRepo("github", world, { script: null });
  const steps = [{ run: "sh -c 'echo built > feature.txt'" }, { answer: { outcome: "done", summary: "Built it" } }];
  using server = new ModelServer(({ prompt, turn }) =>
    prompt.includes("# Plan a task") ? { answer: { plan: "Build it", tokens: 9000, title: "Add it" } } : steps[turn],
  );
  realClaude(world, server);
  expect(await app.task("new", "Add a feature")).toMatchObject({ title: "Add it", tokens: 1500, estimate: 9000 });
  expect((await app.task("advance")).code).toBe(0);

  // A conversation needs a terminal, so for this step a stand-in plays the program.
  const settings = Bun.file(`${world.env.XDG_CONFIG_HOME}/drover/config.toml`);
  world.program("claude", '#!/bin/sh\ncase "$*" in *--resume*) echo resumed >> feature.txt;; esac\n');
  await settings.write((await settings.text()).replace(/^path = .*/m, ""));
  await app.task("attach");
  expect((await app.task("resume")).code).toBe(0);
  expect([(await app.task("advance")).state, await app.onBranch("main", "feature.txt")]).toEqual([
    "COMPLETE",
    "built\nresumed",
  ]);
});

test("the real claude makes a repair in each arm, with dependencies installed and not committed", async () => {
  using world = new World();
  const install = {
    name: "Install",
    run: sh("mkdir deps; echo installed > deps/tool"),
    inputs: ["drover.config.ts"],
    outputs: ["deps"],
  };
  const base = {
    "app.txt": "fine\n",
    "list.txt": "a\n",
    ...configOf([install, { name: "Tests", run: sh("! grep bug app.txt") }]),
  };
  using pull = await openedPull("github", world, {
    base,
    change: { "list.txt": "a\nwork\n", "app.txt": "bug\n" },
    script: null,
  });
  await pull.pushTo("main", { "list.txt": "a\nmain\n" });
  await pull.hosted.comment(pull.number, "Add a note", { as: await pull.hosted.person("colleague", "write") });
  const done = { answer: { outcome: "done", summary: "Mended" } };
  using server = new ModelServer(({ prompt, turn }) => {
    const id = /"id": "([^"]+)"/.exec(prompt)?.[1];
    if (prompt.includes("# Resolve merge"))
      return [{ run: String.raw`printf 'a\nwork\nmain\n' > list.txt` }, done][turn];
    if (prompt.includes("# Repair a failing")) return [{ run: "cp deps/tool app.txt" }, done][turn];
    return [
      { run: "echo note > note.txt" },
      { answer: { summary: "Noted", threads: [{ id, decision: "fixed", reply: "Added" }] } },
    ][turn];
  });
  realClaude(world, server, { settings: 'allow_commands = ["printf", "cp", "echo"]' });

  expect((await pull.babysit()).json.reason).toBe("it is green");

  expect([await pull.show("list.txt"), await pull.show("app.txt"), await pull.show("note.txt")]).toEqual([
    "a\nwork\nmain",
    "installed",
    "note",
  ]);
  expect(await pull.show("", { format: "%s" })).toBe("Address review comments");
  expect(await pull.show(join("deps", "tool")).catch(() => "absent")).toBe("absent");
  expect(server.seen).not.toContain(pull.hosted.token);
});
