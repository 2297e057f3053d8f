import { anyOf, commandsIn, lineOf, type Words } from "./commands.ts";
import { CHECKOUT, trace } from "./trace.ts";

const INSTALL = anyOf(
  /(npm|pnpm|yarn|bun) (ci|clean-install|install|i)|yarn( --\S+)*$/,
  /(uv )?pip3? (un)?install|uv sync|(poetry|pipenv|pdm|bundle|composer) install|go mod download|cargo fetch/,
  /(cargo|go|gem|pipx|uv tool) install/,
);
const SET_UP = anyOf(
  /corepack|git config|(npm|pnpm|yarn|poetry|bundle|pip3?) (config|set|rm|remove|uninstall|-v)/,
  /\[\[?|test|cut|grep|sort|tr|node -(p|pe|v)/,
);
const CHANGES_PACKAGES = anyOf(
  /(npm|pnpm|yarn|bun|uv|poetry|cargo|bundle|composer|go) (add|rm|remove|uninstall|up|update|upgrade|get|config|set|pkg|link)/,
  /git config|corepack|playwright install/,
);
const WRITES_OUTPUT = />(?!\s*\/dev\/null|[&=])/;
const HANDS_ON_A_VERSION = /^echo "\w+-version=\$\(.*\)" >> "\$GITHUB_OUTPUT"$/;
const LOOKS_FOR_FILES = /(\[|test|!|&&|\|\|) +-[defhLrswx] |\bls\b|\bfs\b|\*/;
const SCRIPT = "(npm|pnpm|yarn|bun|make|just|turbo)( -\\S+)*( run)?";
const LINT = anyOf(
  /eslint|stylelint|prettier|biome (ci|check|lint)|tsc .*--noEmit|ruff|flake8|pylint|mypy|pyright|shellcheck/,
  /(black|isort|cargo( \+\S+)? fmt) .*--check|go vet|gofmt -[ld]|golangci-lint run|swiftlint/,
  /actionlint|zizmor|typos|codespell|yamllint|hadolint|staticcheck|jshint|oxlint|(rubocop|standardrb)(?!.* -[aA]\b)/,
  new RegExp(`${SCRIPT} (lint|type-?check|(format|fmt|prettier)[:-]check)`),
);
const BUILD_OR_TEST = anyOf(
  /(cargo( \+\S+)?|go|swift|dotnet) (build|test|check|clippy|nextest|doc|restore)/,
  /cargo( \+\S+)? (bench .*--no-run|docs-rs|miri (setup|test)|fuzz (check|build)|hack (build|check|clippy|test)|llvm-cov)/,
  /meson (setup|compile|test)|(richgo|deno|bun|mix) test|gotestsum/,
  /pytest|unittest|coverage (run|report)|jest|vitest|mocha|tsc|node --test|playwright test|rspec|ctest/,
  /tox|(run[-_])?tests?\.sh|(gradlew?|mvnw?)( -\S+)* (build|test|check|verify)/,
  /cmake (?!--install)\S+|(rake|rails|task) (test|spec|lint)\S*|pre-commit run|govulncheck/,
  new RegExp(`${SCRIPT} (test|lint|build|check|compile|coverage|e2e)s?([:-]\\S+)?`),
);
export const CHATTER = anyOf(/echo|printf|cd|set|pwd|ls|\[ -f|\S+ (--version|version)$|(node|npm) -v$/);

function onlyRuns(script: string, ...kinds: RegExp[]): boolean {
  const lines = commandsIn(script).map(lineOf);
  const work = lines.filter((text) => !CHATTER.test(text));
  return work.length > 0 && work.every((text) => kinds.some((kind) => kind.test(text)));
}

export function onlyPrints(script: string): boolean {
  return !script.includes(">") && commandsIn(script).every((words) => CHATTER.test(lineOf(words)));
}

/** Whether it at most prints and hands values on. */
export function isIdle(script: string): boolean {
  return onlyPrints(
    script.replace(/\bfor \w+ in [^;\n]*/g, "").replace(/>>?\s*"?\$\{?\w+_(STEP_SUMMARY|ENV|OUTPUT|PATH)\}?"?/g, ""),
  );
}

/** Whether all that it does is to fail, so that only its condition checks anything. */
export function onlyFails(script: string): boolean {
  const rest = script.replace(/\bexit [1-9]\d*\s*$/, "");
  return (
    rest !== script &&
    !/\|\|\s*$|\[/.test(rest.replace(/"[^"]*"/g, "")) &&
    onlyPrints(rest.replace(/"[^"$]*"|>&2/g, ""))
  );
}

export function isInstall(script: string): boolean {
  return onlyRuns(script, INSTALL) && !WRITES_OUTPUT.test(script);
}

/** Whether it only gets a package manager ready. A look for a file would leave no trace, so it has none. */
export function onlySetsUp(script: string): boolean {
  const commands = trace(script, CHECKOUT, {}).filter(({ program }) => program !== "");
  const lines = commands.map(({ program, args }) => [program, ...args.flat()].join(" "));
  const isKnown = (line: string): boolean => [CHATTER, INSTALL, SET_UP].some((kind) => kind.test(line));
  return (
    lines.every(isKnown) && !WRITES_OUTPUT.test(script.replace(HANDS_ON_A_VERSION, "")) && !LOOKS_FOR_FILES.test(script)
  );
}

/** Whether it leaves the checkout as it is, so that it can run beside others that do. */
export function onlyReads(script: string): boolean {
  return onlyRuns(script, LINT) && !/>|--(fix|write)/.test(script);
}

/** Whether it is plainly an install, a lint, a build or a test. */
export function isRoutine(script: string): boolean {
  return onlyRuns(script, INSTALL, LINT, BUILD_OR_TEST);
}

export function changesPackages(line: string): boolean {
  return CHANGES_PACKAGES.test(line);
}

export function installsWithPip(words: Words): boolean {
  return /^(uv )?pip3? (un)?install\b/.test(lineOf(words));
}

/** Why a command cannot be a check that nobody watches, if it cannot. */
export function unsuitable(words: Words): string | undefined {
  const text = lineOf(words);
  if (/ --watch(All)?(=true)?( |$)|^(nodemon|ptw|\w+ watch)\b|^(tsc|mocha|vitest|rollup|ava)\b.* -w( |$)/.test(text)) {
    return "it watches for changes";
  }
  const formats = /^(black|isort|rustfmt|(cargo|ruff|go|deno) (fmt|format))\b(?!.* --(check|diff))/;
  const flags = / --(fix|write|apply|updateSnapshot)( |$)|^(prettier|gofmt|goimports)\b.* -w\b|^(jest|vitest)\b.* -u\b/;
  const inPlace = /^(sed|clang-format) .*-i\b|^go mod tidy$/;
  return [formats, flags, inPlace].some((pattern) => pattern.test(text)) ? "it rewrites files" : undefined;
}
