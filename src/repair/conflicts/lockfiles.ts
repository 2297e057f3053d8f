import { posix } from "node:path";
import { isBerryLockfile } from "../../git/lockfile/node.ts";

export interface Regenerator {
  command: string[];
  env: Record<string, string>;
}

function run(line: string, env: Record<string, string> = {}): Regenerator {
  return { command: line.split(" "), env };
}

// Corepack would otherwise ask before it fetches a package manager, and add its version to the manifest.
const COREPACK: Record<string, string> = { COREPACK_ENABLE_DOWNLOAD_PROMPT: "0", COREPACK_ENABLE_AUTO_PIN: "0" };

function yarn(text: string): Regenerator {
  if (isBerryLockfile(text)) {
    const env = { ...COREPACK, YARN_ENABLE_SCRIPTS: "false", YARN_ENABLE_IMMUTABLE_INSTALLS: "false" };
    return run("yarn install --mode=update-lockfile", env);
  }
  // Yarn 1 cannot write the lockfile without also filling node_modules.
  return run("yarn install --force --ignore-scripts --ignore-engines --non-interactive", COREPACK);
}

function poetry(text: string): Regenerator {
  // Poetry 1 upgrades everything without this flag; Poetry 2 keeps versions by default and refuses it.
  const flag = /^# .* by Poetry (?!1\.)\d/m.test(text) ? "" : " --no-update";
  return run(`poetry lock --no-interaction${flag}`, { POETRY_VIRTUALENVS_IN_PROJECT: "false" });
}

/**
 * The command that brings a lockfile in line with its manifest, run in its folder. It keeps the versions that are
 * locked already and runs no install script. Bundler still evaluates the Gemfile, pnpm its pnpmfile, and Poetry may
 * build a source package to learn its dependencies, so it belongs in the sandbox. pnpm, Yarn 1 and uv would leave a
 * lockfile that fits the manifest unexamined, so they have a flag against that.
 */
export function regeneratorFor(path: string, conflictedText: string): Regenerator | undefined {
  switch (posix.basename(path)) {
    case "package-lock.json":
    case "npm-shrinkwrap.json":
      return run("npm install --package-lock-only --ignore-scripts --no-audit --no-fund");
    case "pnpm-lock.yaml":
      return run("pnpm install --lockfile-only --ignore-scripts --no-frozen-lockfile --fix-lockfile", COREPACK);
    case "yarn.lock":
      return yarn(conflictedText);
    case "bun.lock":
    case "bun.lockb":
      return run("bun install --lockfile-only --ignore-scripts");
    case "Cargo.lock":
      return run("cargo update --workspace");
    case "uv.lock":
      return run("uv lock --no-build --refresh");
    case "poetry.lock":
      return poetry(conflictedText);
    case "Gemfile.lock":
    case "gems.locked":
      return run("bundle lock", { BUNDLE_FROZEN: "false", BUNDLE_DEPLOYMENT: "false" });
    case "go.sum":
      // It can also tidy go.mod. `go mod download all` would not, but it adds sums that nothing needs.
      return run("go mod tidy");
    default:
      return undefined;
  }
}
