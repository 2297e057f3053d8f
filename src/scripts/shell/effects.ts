import { join } from "node:path";
import type { RepoFiles } from "../repo-files.ts";
import { anyOf, binLineOf, lineOf, type Words } from "./commands.ts";
import { unsuitable } from "./kinds.ts";
import { follow, type Runnable, reach } from "./reach.ts";

const TEST_RUNNER = anyOf(
  /py\.?test|unittest|nose2|trial|jest|vitest|mocha|_mocha|ava|tap|tape|uvu|borp|jasmine|karma|qunit|rspec|cucumber/,
  /ctest|gotestsum|ginkgo|bats|prove|phpunit|pest|cypress run|(node|tsx) .*--test|(c8|nyc|coverage run) .*test\S*/,
  /(cargo|cross)( \+\S+)?( hack| miri| llvm-cov| insta)?( -\S+)* (test|nextest|tarpaulin)(?!.* --no-run)|cargo llvm-cov/,
  /(go|richgo|swift|dotnet|deno|bun|mix|dart|flutter|zig build|meson|bazel(isk)?|sbt|stack|cabal|playwright|ng|hatch) test/,
  /(xcodebuild|\S*manage\.py|django) (.* )?test(-without-building)?|rake( -\S+)*$|(rake|rails) (.* )?(test|spec)\S*/,
  /mvnw?(?!.*(skipTests|test\.skip)) (.* )?(test|verify|package|install)/,
  /gradlew?(?!.* -x (test|check)) (.* )?\S*(build|check|[tT]ests?)/,
);
const NAMED_TARGET = /^(npm|pnpm|yarn|bun|make|ninja|just|task|mage|turbo|nx|lerna|composer|mise|poe|cmake)$/;
const TEST_NAME = /(^|[:_-])(tests?|specs?|e2e|unit|unittests?|runtests)([:_.-]|$)/;
const ANOTHER_CHECK = /lint|format|fmt|type|tsc|dts|prettier|size|build|install|setup|prepare|deps/;

function isTest(words: Words): boolean {
  const line = lineOf(words);
  if (/ --(version|help)\b/.test(line)) return false;
  const bin = line.replace(/^(pnpm|yarn|bun)( run)? /, "");
  if (
    TEST_RUNNER.test(line) ||
    TEST_RUNNER.test(binLineOf(words)) ||
    TEST_RUNNER.test(bin) ||
    /^npm (t|it|cit)( |$)/.test(line)
  )
    return true;
  const [program = "", ...args] = line.split(" ");
  const named = (name: string): boolean => TEST_NAME.test(name) && !ANOTHER_CHECK.test(name);
  if (NAMED_TARGET.test(program)) {
    return !/^(add|install|i)$/.test(args[0] ?? "") && args.some((arg) => !/^-|\//.test(arg) && named(arg));
  }
  const script = /^((ba|z)?sh|node|tsx|python[\d.]*|ruby)$/.test(program)
    ? args.find((arg) => arg[0] !== "-")
    : words[0];
  return /[./]/.test(script ?? "") && (script ?? "").split("/").slice(-2).some(named);
}

/** Whether it leads to a test suite, as opposed to a lint, a type check or a build. */
export function runsTests(files: RepoFiles, task: Runnable): boolean {
  return reach(files, task).some(({ words }) => isTest(words));
}

const REWRITER = anyOf(
  /(npm|pnpm|yarn|bun) (.* )?(add|remove|rm|uninstall|up|update|upgrade|dedupe|version|link|pkg (set|delete)|set)/,
  /(npm|pnpm|bun) (install|i)( -\S+)* [^\s-]\S*|(pnpm|yarn) .*--no-(frozen-lockfile|immutable)|(yarn|pnpm) config set/,
  /(cargo( \+\S+)?|uv|poetry|pdm|bundle|composer) (add|remove|update|upgrade|lock|require|fix|generate-lockfile|hack)/,
  /go (get|generate|fix|mod (tidy|edit|vendor)|work)|git (apply|am|checkout|restore|reset|stash|rm|mv)|patch|dos2unix/,
  /(pre-commit|prek) run|lefthook run|(perl|ruby) -\w*i\S*|(?=\S*(format|fmt|yq|tidy))\S+ (.* )?(-i|-w|--in-?place)/,
  /(rubocop|standardrb) (.* )?(-[aA]|--auto\S+)|(rails|rake) .*db:(migrate|schema:dump|prepare)\S*|remark .*(-(?=\w*o)\w+|--output)/,
  /git (diff .*--(exit-code|quiet)|status .*(--porcelain|-s)|diff-index)|auto(re)?conf|automd/,
  /\S+ (run )?(\S*[:_-])?(gen|generate|codegen|regen|update|bump|sync-\w+|fix)([:_-]\S*)?/,
);
const WRITING_CALL = /\b(write_?File(Sync)?|write_text|outputFile|File\.write|Bun\.write)\b/;
const LOCKFILES: readonly [RegExp, string][] = [
  [/^npm (install|i)\b(?!.* (-g|--global|--no-save|--no-package-lock))/, "package-lock.json"],
  [/^bun (install|i)\b(?!.* --frozen)/, "bun.lock"],
  [/^uv (sync|run)\b(?!.* --(locked|frozen))/, "uv.lock"],
];

function writesFiles(code: string): boolean {
  return WRITING_CALL.test(code) || (code.match(/\bopen\(.*/g) ?? []).some((call) => /["'][wa]b?["']/.test(call));
}

/** The paths that a command writes to or removes, where its words show them. */
export function pathsWrittenBy(words: Words): string[] {
  const line = lineOf(words);
  const redirected = [...line.matchAll(/(?:>>?| -o | --output[ =])\s*([^\s>]+)/g)].map(([, path = ""]) => path);
  const operands = words.slice(1).filter((word) => !word.startsWith("-"));
  if (/^(rm|mv|tee|touch|chmod|truncate|mkdir) /.test(line)) return [...redirected, ...operands];
  return /^(cp|ln|rsync) /.test(line) ? [...redirected, ...operands.slice(-1)] : redirected;
}

/** Whether it could change a tracked file. */
export function mayRewrite(files: RepoFiles, task: Runnable): boolean {
  const { reached, sources } = follow(files, task);
  const isTracked = (path: string): boolean => {
    const at = join(task.cwd, path, ".").replace(/\/$/, "");
    const glob = new Bun.Glob(at);
    return (
      files.isTracked(at) ||
      files.below(at).length > 0 ||
      (at.includes("*") && files.paths.some((one) => glob.match(one)))
    );
  };
  const commitsItsBuild = ["dist", "build"].some((name) => files.below(join(task.cwd, name)).length > 0);
  return (
    sources.some(writesFiles) ||
    reached.some(({ words }) => {
      const line = lineOf(words);
      if (/ (-g|--global)( |$)|^npm config /.test(line)) return false;
      return (
        unsuitable(words) === "it rewrites files" ||
        REWRITER.test(line) ||
        (commitsItsBuild && /^\S+ (run )?(build|bundle|package)\b/.test(line)) ||
        LOCKFILES.some(([pattern, name]) => pattern.test(line) && isTracked(name)) ||
        (!line.startsWith("mkdir ") && pathsWrittenBy(words).some(isTracked))
      );
    })
  );
}

const SCRIPT_SETTINGS = /\b(package|turbo|lerna)\.json\b|pnpm-workspace\.yaml|\.npmrc\b/;
const EDITS_SCRIPTS = anyOf(
  /(npm|pnpm|bun pm) (pkg (set|delete)|set-script)|(npm|pnpm|yarn)( config)? (set|delete) .*(script|workspace)\S*/,
  /git (apply|am|checkout|restore|merge|rebase|cherry-pick|reset)|patch/,
);

/** Whether it could change what a package manager takes a script or a workspace to be. */
export function mayEditScripts(files: RepoFiles, task: Runnable): boolean {
  const { reached, sources } = follow(files, task);
  const edits = (words: Words): boolean => {
    const line = lineOf(words);
    const inPlace =
      /^(sed|perl|ruby|yq|json|node) /.test(line) && (/ -\w*[iI]|--in-place/.test(line) || writesFiles(line));
    return (
      EDITS_SCRIPTS.test(line) || (inPlace ? [line] : pathsWrittenBy(words)).some((text) => SCRIPT_SETTINGS.test(text))
    );
  };
  return (
    reached.some(({ words }) => edits(words)) || sources.some((text) => writesFiles(text) && SCRIPT_SETTINGS.test(text))
  );
}

const ASKS_THE_NETWORK = anyOf(
  /(npm|pnpm|yarn|yarn npm|bun|cargo|bundle|composer|uv) (audit|outdated|deny|semver-checks|view)|cargo( \+\S+)? update/,
  /govulncheck|go run \S*govulncheck\S*|pip-audit|safety|bundler?-audit|audit-ci|osv-scanner|trivy|grype|snyk|semgrep/,
  /lychee|linkinator|markdown-link-check|htmlproofer|sphinx-build .*linkcheck|go (get|run) .*(-u|@latest)/,
  /git (-\S+ \S+ )?(clone|fetch|pull|ls-remote)|(docker|podman) (pull|run|build|buildx|compose)/,
);

/** Whether its answer can change with no change to the repository, so that a pass must not be reused. */
export function usesNetwork(files: RepoFiles, task: Runnable): boolean {
  return reach(files, task).some(({ words }) => {
    const line = lineOf(words);
    if (/^(curl|wget) /.test(line)) return !/\b(localhost|127\.0\.0\.1)\b/.test(line);
    return ASKS_THE_NETWORK.test(line);
  });
}
