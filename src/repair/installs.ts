import type { BaseConfig } from "../check/config/base.ts";
import type { Check } from "../config/api.ts";
import type { Tree } from "../git/tree.ts";

/** By lockfile; the first that a repository has decides. */
const INSTALLERS: [lockfile: string, command: string][][] = [
  [
    ["bun.lock", "bun install --frozen-lockfile"],
    ["pnpm-lock.yaml", "pnpm install --frozen-lockfile"],
    ["yarn.lock", "yarn install --frozen-lockfile"],
    ["package-lock.json", "npm ci --no-audit --no-fund"],
  ],
  [
    ["uv.lock", "uv sync --frozen"],
    ["poetry.lock", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"],
  ],
  [["Gemfile.lock", "bundle config set --local path vendor/bundle && bundle install"]],
  [["Cargo.lock", "cargo fetch --locked"]],
  [["go.sum", "go mod download"]],
];

/** What gives a checkout its dependencies: the config's checks that declare outputs, else what the lockfiles suggest. */
export async function installsFor(tree: Tree, config: BaseConfig | undefined): Promise<Check[]> {
  if (config?.producers.length) return config.producers;
  const present = new Set((await tree.at(INSTALLERS.flat().map(([lockfile]) => lockfile))).map(({ path }) => path));
  return INSTALLERS.flatMap((family) => {
    const found = family.find(([lockfile]) => present.has(lockfile));
    return found ? [{ name: `Install from ${found[0]}`, run: ["sh", "-c", found[1]] }] : [];
  });
}
