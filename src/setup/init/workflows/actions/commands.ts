import { join } from "node:path";
import { dependenciesOf, readManifest } from "../../../../scripts/manifest.ts";
import { quoted } from "../../../../scripts/shell/commands.ts";
import { placeholder } from "../../../../scripts/shell-task.ts";
import { installCommand } from "../../detect/node.ts";
import { containerEngine } from "../machine.ts";
import { toolVersion } from "../versions.ts";
import { type Equivalent, inputLines, type Use } from "./action.ts";

type Translation = (given: Use["given"], use: Use) => Equivalent;

const words = (...parts: (string | false | undefined)[]): string =>
  parts
    .filter(Boolean)
    .join(" ")
    .replace(/(?<!\s)\s*\n\s*/g, " ")
    .trim();
const flag = (name: string, value: string | undefined): string => (value ? `${name} ${quoted(value)}` : "");

/** A program that the action would have downloaded, and its arguments. */
function tool(name: string, version: string | undefined, ...args: (string | false | undefined)[]): Equivalent {
  return { run: words(name, ...args), tools: { [name]: toolVersion(version ?? "", undefined) } };
}

const ruff: Translation = (given) => tool("ruff", given.version, given.args || "check", given.src);

function shellcheck(given: Use["given"], { files }: Use): Equivalent {
  const skipped = words(given.ignore_paths, given.ignore_names, given.ignore).split(" ").filter(Boolean);
  const folder = quoted(given.scandir ?? ".");
  const excluded = skipped.map((path) => quoted(`:!*${join(path)}*`));
  const endingless = files.paths.filter(
    (path) => !/\.[^/]*$/.test(path) && /^#! *\S*\/(env +)?(ba|da|k)?sh\b/.test(files.text(path)),
  );
  const listing = words(
    "git ls-files -z --",
    `${folder}/'*.sh'`,
    `${folder}/'*.bash'`,
    ...endingless
      .filter((path) => join(path).startsWith(join(given.scandir ?? ".").replace(/^\.\/?$/, "")))
      .map(quoted),
    ...excluded,
  );
  const { run, tools } = tool("shellcheck", given.version, flag("--severity", given.severity));
  return { run: `${listing} | xargs -0 -r ${run}`, tools };
}

function biome(given: Use["given"], { files }: Use): Equivalent {
  const manifests = ["package.json", ...files.named("package.json")].flatMap((path) => readManifest(files, path) ?? []);
  const pinned = manifests.map((manifest) => dependenciesOf(manifest)["@biomejs/biome"]).find(Boolean);
  const version = given.version || (/^[\^~]?\d/.test(pinned ?? "") ? pinned : "latest");
  return { run: `npm install --global ${quoted(`@biomejs/biome@${version}`)}` };
}

function imageBuild(given: Use["given"], { scope }: Use): Equivalent {
  const engine = containerEngine(scope.machine) ?? "docker";
  const args = inputLines(given["build-args"]).map((arg) => flag("--build-arg", arg));
  // A tag matters only to later steps, and would replace an image of the user's.
  const tags =
    given.load === "true" ? inputLines(given.tags?.replaceAll(",", "\n")).map((tag) => flag("--tag", tag)) : [];
  return {
    run: words(
      engine,
      "build",
      flag("--file", given.file),
      flag("--target", given.target),
      ...args,
      ...tags,
      quoted(given.context ?? "."),
    ),
  };
}

const gradle: Translation = (given) => ({
  run: given.arguments && words("./gradlew", given.arguments),
  cwd: given["build-root-directory"],
});

function meson(given: Use["given"]): Equivalent {
  const folder = quoted(given.directory || "build");
  const verb = { build: "compile", test: "test", install: "install" }[given.action || "build"];
  const pinned = (name: string): string =>
    quoted(given[`${name}-version`] ? `${name}==${given[`${name}-version`]}` : name);
  const lines = [
    words("pip install", pinned("meson"), pinned("ninja")),
    words("meson setup", folder, given["setup-options"]),
    words("meson", verb, "-C", folder, given.options),
  ];
  return verb ? { run: lines.join("\n") } : { obstacle: { kind: "action", reason: "the action does not run here" } };
}

const wrapped: Translation = (given) => ({ run: given.command ?? given.run });

const COMMANDS: Record<string, Translation> = {
  "golangci/golangci-lint-action": (given) => {
    const onlyNew = given["only-new-issues"] === "true" && `--new-from-rev=${placeholder("base")}`;
    const lint = tool("golangci-lint", given.version, "run", onlyNew, given.args);
    return given["install-only"] === "true" ? { tools: lint.tools } : lint;
  },
  "golang/govulncheck-action": (given) => ({
    run: words("go run golang.org/x/vuln/cmd/govulncheck@latest", given["go-package"] ?? "./..."),
    cwd: given["work-dir"],
    tools: { go: "*" },
  }),
  "dominikh/staticcheck-action": (given) =>
    tool("staticcheck", given.version, flag("-tags", given["build-tags"]), "./..."),
  "pre-commit/action": (given) =>
    tool("pre-commit", "", "run --show-diff-on-failure", given.extra_args ?? "--all-files"),
  "j178/prek-action": (given) =>
    given["install-only"] === "true"
      ? { tools: { prek: "*" } }
      : tool("prek", "", "run --show-diff-on-failure", given["extra-args"] ?? given.extra_args ?? "--all-files"),
  "astral-sh/ruff-action": ruff,
  "chartboost/ruff-action": ruff,
  "psf/black": (given) => tool("black", given.version, given.options ?? "--check --diff", given.src ?? "."),
  "isort/isort-action": (given) =>
    tool("isort", "", given.configuration ?? "--check-only --diff", given["sort-paths"] ?? "."),
  "codespell-project/actions-codespell": (given) =>
    tool(
      "codespell",
      "",
      flag("--skip", given.skip),
      flag("-L", given.ignore_words_list),
      flag("-I", given.ignore_words_file),
      given.path,
    ),
  "ibiqlik/action-yamllint": (given) =>
    tool(
      "yamllint",
      "",
      flag("-c", given.config_file),
      flag("-d", given.config_data),
      given.strict === "true" && "-s",
      given.file_or_dir ?? ".",
    ),
  "hynek/build-and-inspect-python-package": (given) => ({
    ...tool("uv", "", `build --out-dir "${placeholder("temp")}/dist"`, given.path),
    uploads: { name: `Packages${given["upload-name-suffix"] ?? ""}`, path: `${placeholder("temp")}/dist` },
  }),
  // It fails the job when the steps before it changed a file.
  "autofix-ci/action": () => ({ run: "git diff --exit-code" }),
  "biomejs/setup-biome": biome,
  "ludeeus/action-shellcheck": shellcheck,
  "reviewdog/action-shellcheck": (given, use) =>
    shellcheck({ scandir: given.path ?? ".", ignore: given.exclude ?? "" }, use),
  "rhysd/actionlint": (given) => tool("actionlint", "", given.args),
  "docker://rhysd/actionlint": (given) => tool("actionlint", "", given.args),
  "raven-actions/actionlint": (given) => tool("actionlint", given.version, given.flags),
  "reviewdog/action-actionlint": (given) => tool("actionlint", "", given.actionlint_flags),
  // By default the action sends its findings to GitHub and passes.
  "zizmorcore/zizmor-action": (given) =>
    given["advanced-security"] !== "false"
      ? { note: "it only reports to GitHub" }
      : tool(
          "zizmor",
          given.version,
          flag("--persona", given.persona),
          flag("--min-severity", given["min-severity"]),
          flag("--min-confidence", given["min-confidence"]),
          flag("--config", given.config),
          given.inputs ?? ".",
        ),
  "crate-ci/typos": (given) => tool("typos", "", flag("--config", given.config), given.files),
  "hadolint/hadolint-action": (given) =>
    tool(
      "hadolint",
      "",
      flag("--config", given.config),
      flag("--failure-threshold", given["failure-threshold"]),
      ...(given.ignore?.split(",") ?? []).map((rule) => flag("--ignore", rule.trim())),
      given.dockerfile ?? "Dockerfile",
    ),
  "davidanson/markdownlint-cli2-action": (given) => ({
    run: words(
      "npx --yes markdownlint-cli2",
      flag("--config", given.config),
      ...inputLines(given.globs ?? "*.{md,markdown}").map(quoted),
    ),
  }),
  "actions-rs/cargo": (given) => ({
    run: words("cargo", given.toolchain && `+${given.toolchain}`, given.command, given.args),
  }),
  "actions-rs/clippy-check": (given) => ({ run: words("cargo clippy", given.args) }),
  "actions-rust-lang/rustfmt": () => ({ run: "cargo fmt --all --check" }),
  "embarkstudios/cargo-deny-action": (given) => ({
    run: words("cargo deny", given.arguments ?? "--all-features", given.command ?? "check", given["command-arguments"]),
    provides: ["cargo-deny"],
  }),
  "rustsec/audit-check": (given) => ({
    run: words("cargo audit", ...(given.ignore?.split(",") ?? []).map((id) => flag("--ignore", id.trim()))),
    provides: ["cargo-audit"],
  }),
  "bsfishy/meson-build": meson,
  "gradle/gradle-build-action": gradle,
  "gradle/actions/setup-gradle": gradle,
  "bahmutov/npm-install": (given, { files }) => ({
    run: given["install-command"] ?? installCommand(files, given["working-directory"] ?? ".").join(" "),
  }),
  "ramsey/composer-install": (given) => ({
    run: words("composer install --no-interaction", given["composer-options"]),
  }),
  "borales/actions-yarn": (given) => ({ run: words("yarn", given.cmd), cwd: given.dir }),
  "docker/build-push-action": imageBuild,
  "nick-fields/retry": wrapped,
  "nick-invision/retry": wrapped,
  "coactions/setup-xvfb": (given) => ({
    run: given.run && `xvfb-run -a bash -e -c ${quoted(given.run)}`,
    provides: ["xvfb-run"],
  }),
};

/** The command behind an action that does no more than run one. */
export function commandEquivalent(use: Use): Equivalent | undefined {
  const name = use.action.replace(/(?<!^docker):.*/, "");
  const found = Object.hasOwn(COMMANDS, name) ? COMMANDS[name]?.(use.given, use) : undefined;
  return found && { ...found, cwd: found.cwd ?? use.given["working-directory"] };
}
