import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { Command } from "commander";
import { lexer, walkTokens } from "marked";
import * as v from "valibot";
import { withCommands } from "../scripts/reference/commands.ts";
import { ABOUT, convert } from "../scripts/reference/json-schema.ts";
import { keysOf } from "../scripts/reference/keys.ts";
import { referenceFiles } from "../scripts/reference/main.ts";
import { configSchema } from "../src/check/config/schema.ts";
import { planFromToml } from "../src/check/config/toml.ts";
import { buildProgram } from "../src/cli/program.ts";
import { duration } from "../src/config/duration.ts";
import { described, parseWith, typedObject } from "../src/config/schema.ts";
import { settingsSchema } from "../src/config/settings-schema.ts";
import { policyFor } from "../src/pull/policy.ts";
import { cacheKilobytes } from "../src/run/prune.ts";
import { scheduleOf } from "../src/service/schedule.ts";
import { proposalFor, scripts, steps, workflow } from "./support/init.ts";
import { projectRoot, World } from "./support/world.ts";

const read = (path) => readFileSync(join(projectRoot, path), "utf8");
const SCHEMAS = ["schemas/drover.schema.json", "schemas/settings.schema.json"];
const [CONFIG, SETTINGS] = SCHEMAS.map((path) => JSON.parse(read(path)));
const allKeys = [configSchema("drover.toml"), settingsSchema].flatMap((schema) => keysOf(convert(schema)));

const ajv = new Ajv({ strict: true, allErrors: true });
const errorsIn = (schema, toml) => (ajv.validate(schema, Bun.TOML.parse(toml)) ? "" : ajv.errorsText());

describe("the generated files", () => {
  test("are up to date; npm run reference writes them", async () => {
    const files = Object.entries(await referenceFiles());
    expect(files).toHaveLength(5);
    for (const [path, text] of files) expect(read(path), path).toBe(text);
  });

  test("have a row for every key, and every command's flags", async () => {
    const pages = read("docs/config.md") + read("docs/settings.md");
    expect(allKeys.length).toBeGreaterThan(100);
    for (const { shape } of allKeys) expect(pages).toContain(`| ${shape[ABOUT].meaning} See [`);
    const sections = read("docs/commands.md").split(/^#+ /m);
    const visit = (command, name) => {
      const section = sections.find((text) => text.startsWith(`\`${name}\`\n`));
      for (const { flags, hidden } of command.options) if (!hidden) expect(section, name).toContain(`| \`${flags}\``);
      for (const verb of command.commands) if (verb.description()) visit(verb, `${name} ${verb.name()}`);
    };
    for (const command of (await buildProgram()).commands) visit(command, `drover ${command.name()}`);
  });

  test("cannot be written while a key or a flag has no description", () => {
    const sweep = described(typedObject({ pace: v.number() }), "Sweeps.", { see: "sweep.md" });
    expect(() => keysOf(convert(typedObject({ sweep })))).toThrow("sweep.pace has no description");
    const program = new Command("drover");
    program.command("check").description("check").option("--quiet");
    expect(() => withCommands("", program)).toThrow("drover check --quiet has no description");
  });

  test("are in the package, where the manual says", async () => {
    using world = new World();
    const pack = ["npm", "pack", "--dry-run", "--json", "--offline", "--no-update-notifier", projectRoot];
    const packed = JSON.parse((await world.run(pack)).stdout)[0].files.map(({ path }) => path);
    expect(packed).toEqual(expect.arrayContaining(SCHEMAS));
    const named = (read("docs/config.md") + read("docs/settings.md")).match(/(?<=drover\/)schemas\/[\w.]+/g);
    expect(new Set(named)).toEqual(new Set(SCHEMAS));
  });
});

describe("a default that is shown", () => {
  const defaultsIn = ({ properties }) =>
    Object.fromEntries(
      Object.entries(properties).flatMap(([key, one]) => ("default" in one ? [[key, one.default]] : [])),
    );

  test("is the same time as the code's, not a rounded one", () => {
    const times = allKeys.filter(({ shape }) => typeof shape.default !== typeof shape[ABOUT].default);
    expect(times.length).toBeGreaterThan(5);
    for (const { shape } of times) expect(v.parse(duration, shape.default)).toBe(shape[ABOUT].default);
  });

  test("changes nothing when it is written out", async () => {
    const { service, babysit, check, repos } = SETTINGS.properties;
    const written = v.parse(settingsSchema, {
      service: defaultsIn(service),
      babysit: defaultsIn(babysit),
      check: defaultsIn(check),
      repos: { "acme/app": defaultsIn(repos.additionalProperties) },
    });
    expect(scheduleOf(written)).toEqual(scheduleOf({}));
    expect(cacheKilobytes(written)).toBe(cacheKilobytes({}));
    const policy = { babysit: defaultsIn(CONFIG.properties.babysit) };
    const repo = "github.com/acme/app";
    expect(policyFor(repo, policy, written, {})).toEqual({ ...policyFor(repo, undefined, {}, {}), botsNamed: true });
    const top = Object.entries(defaultsIn(CONFIG)).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
    expect(await planFromToml(top.join("") + CHECK)).toEqual(await planFromToml(CHECK));
  });
});

const CHECK = '[[checks]]\nname = "Tests"\nrun = ["true"]\n';

describe("the JSON Schemas", () => {
  test("accept every TOML example in the manual", () => {
    const pages = ["README.md", "CHANGELOG.md", ...new Bun.Glob("docs/**/*.md").scanSync(projectRoot)];
    let count = 0;
    for (const page of pages) {
      walkTokens(lexer(read(page)), ({ type, lang, text }) => {
        if (type !== "code" || lang !== "toml") return;
        expect(errorsIn(text.includes("[[checks]]") ? CONFIG : SETTINGS, text), `${page}:\n${text}`).toBe("");
        count += 1;
      });
    }
    expect(count).toBeGreaterThan(20);
  });

  test("spell their patterns so that Taplo, which is in Rust, loads them", () => {
    const patternOf = (regex) => convert(v.pipe(v.string(), v.regex(regex))).pattern;
    expect(patternOf(/^[^=\0]+$/)).toBe("^[^=\\x00]+$");
    expect(patternOf(/\[a[:[\]-][b]/)).toBe("\\[a[:\\[\\]-][b]");
  });

  const postgres = { image: "postgres:16", ports: ["5432:5432"], options: "--health-cmd pg_isready" };
  const setUp = { uses: "actions/setup-node@v4", with: { "node-version": 22 } };
  const named = { id: "version", run: 'echo "is=1" >> $GITHUB_OUTPUT' };
  const uses = { run: "npm test -- ${{ steps.version.outputs.is }}", "timeout-minutes": 5, env: { PORT: 80 } };

  test.concurrent.each([
    ["a package", { ...scripts({ lint: "eslint .", test: "vitest run" }), "package-lock.json": "{}" }, ["inputs"]],
    ["a crate", { "Cargo.toml": '[package]\nname = "a"\n', "src/lib.rs": "" }, ["keep"]],
    [
      "a workflow",
      {
        ...scripts({ test: "vitest run" }),
        ...workflow({
          test: { ...steps(setUp, "npm ci", named, uses), services: { postgres } },
          lint: steps("npx prettier --write . && git diff --exit-code"),
        }),
      },
      ["[services.", "[jobs.", "tools", "timeout", "variables", "id ="],
    ],
  ])("accept what init writes for %s", async (_, files, holds) => {
    const { text } = await proposalFor(files);
    for (const word of holds) expect(text).toContain(word);
    expect(errorsIn(CONFIG, text)).toBe("");
  });

  test.each([
    [`${CHECK}inputs = ["src", "!src/old"]\noutputs = []\ntimeout = 90000`, true],
    [`${CHECK}inputs = "install"\noutputs = "auto"\ntimeout = "2 Hours"\nruns_on = ["macOS-15.1"]`, true],
    [`${CHECK}variables = { PORT = 80, DEBUG = true }`, true],
    ["", false],
    ["checks = []", false],
    ['[[checks]]\nrun = ["true"]', false],
    ['[[checks]]\nname = "Tests"\nrun = "npm test"', false],
    [`${CHECK}need = []`, false],
    [`${CHECK}inputs = "all"`, false],
    [`${CHECK}outputs = "install"`, false],
    [`${CHECK}timeout = "soon"`, false],
    [`${CHECK}skip = true`, false],
    [`splits = true\n${CHECK}`, false],
    [`report = "yes"\n${CHECK}`, false],
    [`tools = { python = 3.10 }\n${CHECK}`, false],
    [`${CHECK}[jobs."a b"]`, false],
    [`${CHECK}[services.db]\nrun = ["db"]\nport = 70000`, false],
    [`${CHECK}[merge]\nmethod = "fast"`, false],
    [`${CHECK}[review.judges.style]`, false],
  ])("agree with drover on the config %j", async (toml, valid) => {
    const loads = await planFromToml(toml).then(Boolean, () => false);
    expect({ drover: loads, schema: !errorsIn(CONFIG, toml) }).toEqual({ drover: valid, schema: valid });
  });

  test.each([
    ["", true],
    ['[pool]\nurl = "NATS://Pool.example.com:4222"', true],
    ['[service]\ndays = ["Mon", "wed-fri"]\nvalidate = ["[::1]:3000/acme/app"]', true],
    ["[agents]", false],
    ['[agent]\nmodle = "large"', false],
    ['[agent]\nkind = "gemini"', false],
    ["[agent]\nprices = { input = 1 }", false],
    ['[forges."git.example.com"]', false],
    ['[forges."git.example.com"]\nkind = "gitea"\ntoken_env = "abc123"', false],
    ["[providers.login]", false],
    ['[repos."acme/app"]\nsandbox = "off"', false],
    ['[repos."acme/app"]\ngrant_files = ["relative"]', false],
    ["[babysit]\npr_budget_usd = 0", false],
    ["[sweep]\njobs = 1.5", false],
    ['[service]\nhours = "9-5"', false],
  ])("agree with drover on the settings %j", (toml, valid) => {
    const loads = parseWith(settingsSchema, Bun.TOML.parse(toml), "config.toml").ok;
    expect({ drover: loads, schema: !errorsIn(SETTINGS, toml) }).toEqual({ drover: valid, schema: valid });
  });
});
