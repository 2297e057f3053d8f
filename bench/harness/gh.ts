import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import type { World } from "../../test/support/world.ts";

/** The real `gh`, with nothing of the user's. It takes the stand-in for its proxy, so that it can reach nothing else. */
export function realGh(world: World, { server, token }): (...args: string[]) => Promise<unknown> {
  const program = process.env.DROVER_BENCH_GH;
  assert(program, "Set DROVER_BENCH_GH to the path of gh");
  const home = world.path("gh-home");
  mkdirSync(home);
  const env = {
    ...{ HOME: home, GH_HOST: "github.localhost", GH_TOKEN: token },
    ...{ HTTP_PROXY: `http://${server.host}`, HTTPS_PROXY: `http://${server.host}` },
    ...{ GH_TELEMETRY: "false", DO_NOT_TRACK: "1", GH_NO_UPDATE_NOTIFIER: "1" },
  };
  return async (...args) => {
    const child = Bun.spawn([program, ...args], { cwd: home, env, stderr: "pipe" });
    const [code, stdout, stderr] = await Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
    assert.equal(code, 0, `gh ${args.join(" ")} failed: ${stderr}`);
    return JSON.parse(stdout);
  };
}
