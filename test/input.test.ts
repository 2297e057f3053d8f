import { expect, test } from "bun:test";
import { APP, openedPull, repairing } from "./support/babysit.ts";
import { configOf, sh } from "./support/checks.ts";
import { hostRepo } from "./support/forges.ts";
import { testWith } from "./support/programs.ts";
import { changedRepo } from "./support/review.ts";
import { World, writeFiles } from "./support/world.ts";

const SAVED = {
  "CRLF and a byte-order mark": (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`,
  "comments and blank lines": (text) => `# mine\n\n${text.replaceAll("\n", "  # why\n")}`,
  "no final newline": (text) => text.trimEnd(),
};
const TYPED = {
  ...SAVED,
  "export and double quotes": (text) => text.replace(/^(\w+)=(.*)/gm, 'export $1="$2"'),
  "single quotes and spaces": (text) => text.replace(/^(\w+)=(.*)/gm, "  $1 = '$2'"),
};

test.concurrent.each(Object.keys(TYPED))("settings, env and .env files with %s give the same result", async (form) => {
  using world = new World();
  const { repo, review, agent } = await changedRepo(world, { ...APP, ".gitignore": ".env\n" });
  using hosted = await hostRepo("github", world, repo);
  await repo.git("push", "-q", "origin", "work");
  const folder = `${world.env.XDG_CONFIG_HOME}/drover`;
  const settings = await Bun.file(`${folder}/config.toml`).text();
  delete world.env.GH_ENTERPRISE_TOKEN;
  writeFiles(folder, {
    "config.toml": (SAVED[form] ?? String)(settings),
    env: TYPED[form](`GH_ENTERPRISE_TOKEN=${hosted.token}\n`),
  });
  repo.write({ ".env": TYPED[form]("CI_REVIEW_PROVIDER=deepseek\nDEEPSEEK_API_KEY=made-up-key\n") });

  expect((await repo.drover(["check", "--json"])).json.posted).toBe(true);
  expect((await review(["--review-only"])).json.agent.provider).toBe("deepseek");
  expect(agent.calls()[0].env.DEEPSEEK_API_KEY).toBe("made-up-key");
});

test.concurrent.each(["config.toml", "env"])("%s saved as UTF-16 is an error that names the cause", async (name) => {
  using world = new World();
  writeFiles(`${world.env.XDG_CONFIG_HOME}/drover`, { [name]: Buffer.from("\uFEFF# mine\n", "utf16le") });
  const run = await world.drover(["provider"], { env: { CI_REVIEW_PROVIDER: "deepseek" } });
  expect([run.code, run.stderr]).toEqual([2, expect.stringContaining(`${name} as UTF-8`)]);
});

const ODD = "-n é dir/--force ü*.txt";

for (const [kind, flags] of [
  ["shallow", ["--depth=1"]],
  ["partial", ["--filter=blob:none"]],
]) {
  testWith("bwrap")(`odd names and bytes go from open to merge in a ${kind} clone`, async () => {
    using world = new World();
    for (const name of ["STATE", "CACHE"]) world.env[`XDG_${name}_HOME`] = world.path(`-my ${name} é`);
    const base = {
      [ODD]: "a\n",
      ...configOf([{ name: "Tests ✓", run: sh(String.raw`printf '\377\376'; ! grep -r bug -- -n*`) }]),
    };
    const script = repairing(`fs.writeFileSync(input.files[0], "both\\n")`);
    using pull = await openedPull("github", world, { base, script });
    const { hosted } = pull;
    await pull.pushTo("main", { "history.txt": "" });
    const repo = await world.clone(hosted.url, "my clöne", ...flags);
    await repo.git("update-ref", "refs/heads/-café/ü#1", "HEAD");
    await repo.git("symbolic-ref", "HEAD", "refs/heads/-café/ü#1");
    await repo.commit({ [ODD]: "ours\n", "latin.txt": Buffer.from([0xe9, 10]) }, "--naïve");

    const { json } = await repo.drover(["open", "--json"]);
    await pull.pushTo("main", { [ODD]: "theirs\n" });
    const { code, json: repaired } = await repo.drover(["babysit", "--local", "--json"]);
    expect([code, repaired.pr]).toEqual([0, json.pr]);
    expect((await repo.drover(["merge", "--sha", repaired.sha])).code).toBe(0);
    expect(await pull.show(ODD, { branch: "main" })).toBe("both");
  });
}
