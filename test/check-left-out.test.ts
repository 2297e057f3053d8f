import { expect, test } from "bun:test";
import { snapshot } from "./support/checkouts.ts";
import { sh, tomlOf } from "./support/checks.ts";
import { World } from "./support/world.ts";

const FILES = {
  ...tomlOf([{ name: "Value", run: sh("grep -qx good value") }]),
  value: "good\n",
  ".gitignore": "tmp\n",
};

test("a check of HEAD names the uncommitted changes that it left out, and writes nothing in the repository", async () => {
  using world = new World();
  const repo = await world.repo("app", FILES);
  await repo.commit({ more: "" });
  repo.write({ tmp: "", more: "" });
  const clean = await repo.drover(["check", "--json"]);
  expect(clean.json).not.toHaveProperty("uncommitted");
  expect(clean.stderr).not.toContain("left out");

  repo.write({ value: "bad\n", "new/é": "", "é.txt": "" });
  const before = snapshot(repo.dir, []);
  const run = await repo.drover(["check", "main", "--json"]);
  expect(run.json).toMatchObject({ state: "success", uncommitted: ["value", "new/", "é.txt"] });
  expect(snapshot(repo.dir, [])).toEqual(before);
  expect((await repo.drover(["check"])).stdout).toEndWith(
    'Uncommitted changes were left out: value, new/, é.txt. "drover check --dirty" includes them.\n',
  );
  for (const flag of ["HEAD~1", "--dirty"])
    expect((await repo.drover(["check", flag, "--json"])).json).not.toHaveProperty("uncommitted");
});

test("work inside a submodule counts, and a look that fails spoils nothing", async () => {
  using world = new World();
  const library = await world.repo("library", { a: "" });
  const repo = await world.repo("app", FILES);
  await repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.dir, "lib");
  await repo.commit();
  repo.write({ "lib/a": "edited" });
  expect((await repo.drover(["check", "--json"])).json.uncommitted).toEqual(["lib"]);
  repo.write({ ".git/index": "damaged" });
  expect((await repo.drover(["check", "--json"])).json).toMatchObject({ state: "success", uncommitted: "unknown" });
});

test("in a large worktree the answer is given if it comes in time, and is not waited for", async () => {
  using world = new World();
  const repo = await world.repo("app", tomlOf([{ name: "Wait", run: sh('eval "$WAIT"') }]));
  const [git, looked] = [Bun.which("git"), world.path("looked")];
  const blob = await repo.git("rev-parse", "HEAD:drover.toml");
  const stdin = Array.from({ length: 6000 }, (_, at) => `100644 ${blob}\t${"x".repeat(200)}${at}\n`).join("");
  await world.run(["git", "update-index", "--index-info"], { cwd: repo.dir, stdin });

  world.program("git", `#!/bin/sh\n[ "$1" = status ] && exec sleep 60\nexec "${git}" "$@"\n`);
  const quick = await repo.drover(["check", "--json"], { env: { WAIT: "sleep 0.3" } });
  expect(quick.json).toMatchObject({ state: "success", uncommitted: "unknown" });
  expect(quick.stderr).toContain("Uncommitted changes, if there are any, were left out.");

  // Idle time may never come on a machine that runs tests.
  world.program("nice", '#!/bin/sh\nshift 2; exec "$@"\n');
  world.program("git", `#!/bin/sh\n[ "$1" = status ] || exec "${git}" "$@"\n"${git}" "$@"; : >"${looked}"\n`);
  const WAIT = `until [ -e "${looked}" ]; do sleep 0.02; done`;
  expect((await repo.drover(["check", "--json"], { env: { WAIT } })).json.uncommitted).toHaveLength(100);
});
