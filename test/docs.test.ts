import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { lexer } from "marked";
import { planFromToml } from "../src/check/config/toml.ts";
import { buildProgram } from "../src/cli/program.ts";
import { projectRoot, World } from "./support/world.ts";

const pages = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...new Bun.Glob("docs/**/*.md").scanSync(projectRoot)];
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

/** What the command line has no use for in a line of the manual. */
function unknownWordsIn(line, program) {
  const words = line
    .replace(/"[^"]*"|'[^']*'/g, "TEXT")
    .replace(/ *(#|\||&&|>).*/, "")
    .split(/ +/)
    .slice(1);
  const subcommand = (parent) => parent.commands.find((one) => one.name() === words[0]);
  const chain = [program];
  while (subcommand(chain[0])) {
    chain.unshift(subcommand(chain[0]));
    words.shift();
  }
  const flags = ["--help", "--json", ...chain.flatMap(({ options }) => options.map(({ long }) => long))];
  const takesNoWord = chain[0].registeredArguments.length === 0;
  return words.filter((word, at) =>
    word.startsWith("--") ? !flags.includes(word.split("=")[0]) : at === 0 && takesNoWord && word[0] !== "-",
  );
}

test("every command line in the manual names a command and flags that exist", async () => {
  const program = await buildProgram();
  const lines = examples("sh")
    .flatMap(([, text]) => text.split("\n"))
    .filter((line) => line.startsWith("drover "));
  expect(lines.length).toBeGreaterThan(40);
  for (const line of lines) expect(unknownWordsIn(line, program), line).toEqual([]);
  const wrong = ["drover task nosuchverb", "drover nosuch", "drover merge 1 --nosuch"];
  expect(wrong.flatMap((line) => unknownWordsIn(line, program))).toEqual(["nosuchverb", "nosuch", "--nosuch"]);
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
