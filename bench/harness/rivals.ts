// turbo and wireit have their own package.json, so that only the benchmarks that compare with them install them.
import assert from "node:assert/strict";
import { join, resolve } from "node:path";
import { projectRoot, type Repo } from "../../test/support/world.ts";
import { timed } from "./measure.ts";

const BENCH = resolve(import.meta.dir, "..");
export const RIVALS = join(BENCH, "node_modules");

const TURBO = join(RIVALS, `@turbo/${process.platform}-${process.arch.replace("x64", "64")}/bin/turbo`);
const TURBO_ARGS = ["run", "check", "--no-daemon", "--cache=local:rw"];
const OFFLINE = {
  TURBO_TELEMETRY_DISABLED: "1",
  TURBO_NO_UPDATE_NOTIFIER: "1",
  npm_config_offline: "true",
  npm_config_update_notifier: "false",
  NO_COLOR: "1",
};

export function installRivals(): void {
  const script = join(projectRoot, "scripts/install-missing.js");
  const { success } = Bun.spawnSync(["node", script], { cwd: BENCH, stderr: "inherit" });
  assert(success, "turbo and wireit could not be installed");
}

/** Runs the fixture's four tasks, and reports how many of them it did not have to run. */
export type Rival = (repo: Repo) => Promise<{ ms: number; reused: number }>;

function turboThrough(launcher: string[]): Rival {
  return async (repo) => {
    const { ms, output } = await timed(repo, [...launcher, ...TURBO_ARGS], { env: OFFLINE });
    return { ms, reused: Number(output.match(/(\d+) cached, 4 total/)?.[1]) };
  };
}

// Without --skip-infer the binary would look for the repository's own turbo, and start that as well.
export const turbo = turboThrough([TURBO, "--skip-infer"]);
export const npxTurbo = turboThrough(["npx", "--no", "--", "turbo"]);

/** Started as `npm run check` would start it, but without npm's own time. */
export const wireit: Rival = async (repo) => {
  const env = {
    ...OFFLINE,
    npm_lifecycle_event: "check",
    npm_package_json: join(repo.dir, "package.json"),
    npm_config_user_agent: "npm/10.0.0",
    WIREIT_LOGGER: "quiet-ci",
  };
  const { ms, output } = await timed(repo, ["node", join(RIVALS, "wireit/bin/wireit.js")], { env });
  return { ms, reused: Number(output.match(/skipped (\d+)/)?.[1]) };
};
