import { basename, join } from "node:path";
import ignore from "ignore";
import type { RepoFiles } from "../repo-files.ts";
import { anyOf, commandsIn, lineOf, programOf, type Words } from "../shell/commands.ts";
import { onlyPrints, unsuitable } from "../shell/kinds.ts";
import { optionsOfCommand } from "../tsconfig-file.ts";
import type { Link } from "./shell-text.ts";

/** What a command does to the checkout, as far as its neighbours could notice. */
export type Effect =
  | { kind: "reads"; seesCoverage: boolean }
  | { kind: "tests"; writesCoverage: boolean }
  /** `portable`: what it leaves is plain files that can be put back in a later run. */
  | { kind: "builds"; portable: boolean }
  | { kind: "unknown" };

export const UNKNOWN_EFFECT: Effect = { kind: "unknown" };
const READS_ALL: Effect = { kind: "reads", seesCoverage: true };

/** These judge each file by itself. */
const CHECKS_STYLE = anyOf(
  /(prettier|oxfmt)( .*)? (--check|-c|--list-different|-l)|dprint check|biome (ci|check|lint|format)|oxlint/,
  /jshint|stylelint|markdownlint(-cli2)?|cspell|codespell|typos|editorconfig-checker|shellcheck|actionlint|yamllint/,
  /ruff check|(ruff format|black|isort|cargo( \+\S+)? fmt)( .*)? --(check|check-only|diff)|flake8|gofmt -[ld]|rubocop/,
);
const SKIPS_GITIGNORED = /^(prettier|oxfmt|oxlint|dprint|ruff|black|typos|xo|standard|knip)$/;
const LINTS = anyOf(/eslint|xo|standard|ts-standard|knip|publint|pylint|swiftlint|deno (lint|check)/);
const CHECKS_SOURCES = anyOf(
  /tsd|tstyche|type-coverage|svelte-check|flow check|mypy|pyright|ty check|brakeman|bundler-audit/,
  /go vet|staticcheck|govulncheck|golangci-lint run|cargo( \+\S+)? (clippy|check|audit|deny)|(npm|pnpm|yarn) audit/,
);
const TESTS = anyOf(
  /(node|tsx)( .*)? --test|(bun|deno|go|swift) test|vitest|jest|mocha|ava|tape|uvu|jasmine|borp|tap|c8|nyc/,
  /pytest|unittest|rspec|cargo( \+\S+)? (test|nextest)/,
);
const BUNDLES = anyOf(
  /rollup|rolldown|tsup|tsdown|tshy|unbuild|obuild|esbuild|webpack|microbundle|bunchee|pkgroll|babel|swc|(vite|bun) build/,
  /(rimraf|del-cli|premove|(shx )?rm -rf?)( (\.\/)?(dist|lib|es|esm|cjs|build|out|coverage)\/?)+$/,
);
const COMPILES = anyOf(/(cargo( \+\S+)?|swift) (build|doc)|go build/);
const WRITES = / (--(fix\S*|write|apply\S*|out(put)?(-?(file|dir))?|autocorrect\S*|junit-?xml)|-[owaA])([ =]|$)/i;
const REMAKES_ENVIRONMENT = /\buv run .*(-p|--(python|exact|only-\w+|no-dev|no-default-groups|resolution))\b/;
const COVERAGE = /^(c8|nyc|tap|borp)\b| --?(cov|coverage|coverprofile|experimental-test-coverage)\b/;
/** These judge, or add to, what an earlier test run has left. */
const USES_EARLIER_RUN =
  /^(c8|nyc|tap)( .*)? (report|check-coverage|merge|instrument|replay)( |$)| --(no-clean|clean[ =]false|cov-append|merge-?reports|last-failed|lf|onlyFailures)\b/i;
const TEST_SETTINGS = /^((vite|vitest|jest)\.config\.\w+|package\.json|pyproject\.toml|pytest\.ini|setup\.cfg)$/;

function isIgnoredBy(files: RepoFiles, program: string, cwd: string, folder: string): boolean {
  const isOldPrettier = /"prettier": "\D?[12]\./.test(files.text(join(cwd, "package.json")));
  const followsGit = SKIPS_GITIGNORED.test(program) && !(program === "prettier" && isOldPrettier);
  const lists = [join(cwd, `.${program}ignore`), ...(followsGit ? [".gitignore", join(cwd, ".gitignore")] : [])];
  return lists.some((list) => ignore().add(files.text(list)).ignores(`${folder}/file.js`));
}

/** Whether a linter would come across a folder that another command makes. */
function sees(files: RepoFiles, words: Words, cwd: string, folder: string): boolean {
  const named = words.slice(1).filter((word, at) => !/^-(?!-check$)/.test(words[at] ?? "") && !word.startsWith("-"));
  const tops = named.flatMap((word) => Bun.$.braces(word.replace(/^\.\/(?=.)/, "").split("/")[0] ?? ""));
  const sweeps = tops.some((top) => top === "." || top === folder || top.includes("*"));
  const confined = !sweeps && tops.some((top) => files.below(join(cwd, top)).length > 0);
  return !confined && !isIgnoredBy(files, programOf(words), cwd, folder);
}

function writesCoverage(files: RepoFiles, line: string, cwd: string): boolean {
  const settings = files.below(cwd).filter((path) => TEST_SETTINGS.test(path));
  const always = /collectCoverage"?: true|coverage: \{[^}]*enabled: true|--cov\b/;
  return COVERAGE.test(line) || settings.some((path) => always.test(files.text(join(cwd, path))));
}

/** The effect of one command that is not a package's script. */
export function effectOf(files: RepoFiles, link: Link, cwd: string): Effect {
  if (onlyPrints(link.text)) return READS_ALL;
  const [found = [], ...others] = commandsIn(link.text.replace(/(["']).*?\1/g, (text) => text.replace(/[|()]/g, "")));
  const words = /^(pnpm|yarn)$/.test(found[0] ?? "") && found[1] !== "audit" ? found.slice(1) : found;
  const line = lineOf(words);
  if (others.length > 0 || unsuitable(words) || REMAKES_ENVIRONMENT.test(link.text)) return UNKNOWN_EFFECT;
  if (/^(tsc|tsgo|vue-tsc)( |$)/.test(line)) {
    const { noEmit, allowJs, checkJs } = optionsOfCommand(files, words, cwd);
    if (!noEmit) return { kind: "builds", portable: true };
    return { kind: "reads", seesCoverage: Boolean(allowJs || checkJs) };
  }
  if (BUNDLES.test(line)) return { kind: "builds", portable: true };
  if (COMPILES.test(line)) return { kind: "builds", portable: false };
  if (WRITES.test(line) || USES_EARLIER_RUN.test(line)) return UNKNOWN_EFFECT;
  if (TESTS.test(line)) return { kind: "tests", writesCoverage: writesCoverage(files, line, cwd) };
  if (CHECKS_SOURCES.test(line)) return { kind: "reads", seesCoverage: false };
  if (!LINTS.test(line) && !CHECKS_STYLE.test(line)) return UNKNOWN_EFFECT;
  return { kind: "reads", seesCoverage: sees(files, words, cwd, "coverage") };
}

/** A script such as `"lint": "node lint.js"` is taken at its name, unless its file looks as if it writes. */
export function effectByName(files: RepoFiles, name: string, { words }: Link, cwd: string): Effect {
  const file = /^(node|tsx|bun|sh|bash)$/.test(basename(words[0] ?? "")) && words.findLast((word) => word[0] !== "-");
  const code = files.text(file ? files.first(cwd, file) : undefined);
  const writes = /write|append|mkdir|copy|rename|unlink|spawn|exec|\b(cp|mv|rm|touch|tee)\b|(?<![=-])>/i;
  if (code === "" || writes.test(code) || WRITES.test(words.join(" "))) return UNKNOWN_EFFECT;
  if (/^((test|check):)?(lint|types|type-?check)$/.test(name)) return READS_ALL;
  return /^(test|unit|test:(unit|spec))$/.test(name) ? { kind: "tests", writesCoverage: false } : UNKNOWN_EFFECT;
}

/** Whether what a script leaves is plain files, which can be put back in a later run. */
export function isPortable(script: string, effects: Effect[]): boolean {
  const builds = /^(npm|pnpm|yarn|bun) (run )?build\b/.test(script.trim()) && !script.includes("${{");
  return builds || effects.every((one) => (one.kind === "builds" ? one.portable : one !== UNKNOWN_EFFECT));
}

/** A build may write anywhere, so every reader may come across it. */
function disturbs(writer: Effect, other: Effect): boolean {
  if (writer.kind === "reads") return false;
  if (writer.kind === "unknown" || other.kind !== "reads") return true;
  return writer.kind === "builds" || (writer.writesCoverage && other.seesCoverage);
}

/** Whether the later commands may come across what the earlier ones wrote. */
export function leaveSomethingFor(earlier: Effect[], later: Effect[]): boolean {
  return earlier.some((one) => later.some((other) => other.kind === "reads" && disturbs(one, other)));
}

/** Whether two commands must keep their order. Two test runs do, since they may want the same port or folder. */
export function interfere(some: Effect[], others: Effect[]): boolean {
  return some.some((one) => others.some((other) => disturbs(one, other) || disturbs(other, one)));
}
