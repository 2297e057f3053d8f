import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { lexer } from "marked";
import { planFromToml } from "../src/check/config/toml.ts";
import { projectRoot, World } from "./support/world.ts";

const pages = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...new Bun.Glob("docs/*.md").scanSync(projectRoot)];
const read = (page) => readFileSync(join(projectRoot, page), "utf8");

function blocksIn(tokens) {
  return tokens.flatMap((token) => (token.type === "code" ? [token] : blocksIn(token.items ?? token.tokens ?? [])));
}

function examples(language) {
  return pages.flatMap((page) =>
    blocksIn(lexer(read(page))).flatMap(({ lang, text }) => (lang === language ? [[page, text]] : [])),
  );
}

const isConfig = ([, toml]) => toml.includes("[[checks]]");

test.each(examples("toml").filter(isConfig))("the drover.toml in %s loads", async (_, toml) => {
  expect((await planFromToml(toml)).checks.length).toBeGreaterThan(0);
});

test.concurrent.each(examples("toml").filter((one) => !isConfig(one)))("the settings in %s load", async (_, toml) => {
  using world = new World();
  world.settings(toml);
  expect((await world.drover(["provider", "--json"])).json.error).toBeUndefined();
});

const PACKAGE = {
  "package.json": JSON.stringify({ name: "app", scripts: { lint: "true", test: "true" } }),
  "package-lock.json": JSON.stringify({ name: "app", lockfileVersion: 3, packages: { "": { name: "app" } } }),
};

test.concurrent.each(examples("ts").filter(([, text]) => text.includes("export default")))(
  "the config in %s works",
  async (_, config) => {
    using world = new World();
    const repo = await world.repo("app", { ...PACKAGE, "drover.config.ts": config });
    const env = { npm_config_offline: "true", npm_config_audit: "false", npm_config_update_notifier: "false" };
    // Xcode's example is run against stand-ins elsewhere.
    const { code, output } = await repo.drover(["check", ...(config.includes("xcode") ? ["--dry-run"] : [])], { env });
    expect(code, output).toBe(0);
  },
);

test("every command line in the manual names a command and flags that exist", async () => {
  using world = new World();
  const lines = examples("sh")
    .flatMap(([, text]) => text.split("\n"))
    .filter((line) => line.startsWith("drover "));
  const byCommand = Map.groupBy(lines, (line) => /^drover((?: [a-z][a-z-]*){0,2})/.exec(line)[1].trim());
  expect(byCommand.size).toBeGreaterThan(20);
  await Promise.all(
    [...byCommand].map(async ([command, uses]) => {
      const { stdout } = await world.drover([...command.split(" ").filter(Boolean), "--help"]);
      const flags = uses.flatMap((line) => line.replace(/"[^"]*"|#.*/g, "").match(/--[a-z-]+/g) ?? []);
      for (const word of [`drover ${command.split(" ")[0]}`, ...flags]) expect(stdout, command).toContain(word);
    }),
  );
});

test("every link in the manual leads somewhere, and the README lists every page", () => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .trim()
      .replaceAll(" ", "-");
  for (const page of pages) {
    for (const [link, file, anchor] of read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      expect(existsSync(join(projectRoot, target)), `${page}: ${link}`).toBe(true);
      if (anchor)
        expect(
          read(target)
            .match(/^#+ .*/gm)
            .map(slug),
          `${page}: ${link}`,
        ).toContain(anchor);
    }
    if (page.startsWith("docs/")) expect(read("README.md")).toContain(`(${page})`);
  }
});
