import assert from "node:assert/strict";
import { join } from "node:path";
import { appendSettings } from "../../test/support/agents.ts";
import { hostRepo } from "../../test/support/forges.ts";
import { projectRoot, type Repo } from "../../test/support/world.ts";
import { timed } from "./measure.ts";

export const DROVER = join(projectRoot, "bin/drover");

export function configFile(checks: object[]): Record<string, string> {
  return { "drover.config.ts": `export default ${JSON.stringify({ checks }, null, 2)};\n` };
}

/** Replaces that config with the kind that init writes: a job on a scratch machine, whose inputs drover works out. */
export function initConfigFile(checks: object[]): Record<string, string | null> {
  const tables = checks.map((check) => {
    const keys = Object.entries({ ...check, job: "test", inputs: "auto" });
    return `[[checks]]\n${keys.map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`).join("")}`;
  });
  const head = 'scratch = true\nsplit = true\ntools = { node = "*" }\n\n[jobs.test]\n';
  return { "drover.config.ts": null, "drover.toml": [head, ...tables].join("\n") };
}

/** A repository as a developer has it: pushed to the GitHub stand-in, unless `forge` is false. Use with `using`. */
export async function underDrover(repo: Repo, forge: boolean) {
  const hosted = forge ? await hostRepo("github", repo.world, repo) : undefined;
  // Where a benchmark starts several stand-ins, the token goes only to those that name it.
  if (hosted) appendSettings(repo.world, `token_env = "${hosted.tokenVariable}"\n`);
  const push = async () => hosted && (await repo.git("push", "-q", "origin", "main"));
  await push();
  return {
    hosted,

    async commit(files: Record<string, string | null> = {}): Promise<string> {
      const sha = await repo.commit(files);
      await push();
      return sha;
    },

    /** Times `drover check`, then proves that HEAD went green with exactly these outcomes. */
    async check(outcomes: string[], { flags = [], onWorker = false } = {}): Promise<number> {
      const { ms, json } = await timed(repo, [DROVER, "check", "--json", ...flags]);
      assert.ok(json.checks.every(({ worker }) => Boolean(worker) === onWorker));
      assert.equal(json.sha, await repo.git("rev-parse", "HEAD"));
      assert.deepEqual(
        json.checks.map((check) => check.outcome),
        outcomes,
      );
      const posted = (await hosted?.statuses(json.sha))?.map((status) => status.state);
      if (posted) assert.deepEqual(posted, ["pending", "success"]);
      return ms;
    },

    [Symbol.dispose]: () => hosted?.[Symbol.dispose](),
  };
}
