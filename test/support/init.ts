import { splitPlan } from "../../src/check/config/split.ts";
import { planFromToml } from "../../src/check/config/toml.ts";
import { Measurer } from "../../src/check/reuse/measure.ts";
import { Git } from "../../src/git/git.ts";
import { Tree } from "../../src/git/tree.ts";
import { propose } from "../../src/setup/init/init.ts";
import { World } from "./world.ts";

export const CI = ".github/workflows/ci.yml";
export const json = JSON.stringify;
export const scripts = (scripts, more = {}) => ({ "package.json": json({ scripts, ...more }) });
export const steps = (...runs) => ({
  "runs-on": "ubuntu-latest",
  steps: runs.map((run) => (typeof run === "string" ? { run } : run)),
});
export const workflow = (jobs, more = {}) => ({ [CI]: json({ on: "pull_request", jobs, ...more }) });

const MACHINE = { arch: "x64", versions: {}, rustup: [], has: () => true };

/**
 * What `init` proposes for these files: `config` is the text as data, `planned` the checks that a run has after `edit`,
 * and `needs` maps each check to what it waits for.
 */
export async function proposalFor(files, edit = (text) => text) {
  using world = new World();
  const repo = await world.repo();
  repo.write(files);
  await repo.git("add", "-A");
  const proposal = await propose(repo.dir, { platform: "linux", machine: MACHINE });
  const measurer = new Measurer(new Tree(new Git(repo.dir), await repo.git("write-tree")));
  return {
    ...proposal,
    planned: proposal.text && (await splitPlan(await planFromToml(edit(proposal.text)), measurer)).checks,
    config: Bun.TOML.parse(proposal.text ?? ""),
    commands: proposal.jobs.flatMap(({ tasks }) => tasks.map(({ script }) => script)),
    needs: Object.fromEntries(
      proposal.checks.map(({ name, needs, after }) => [
        name,
        proposal.checks.map((other) => other.name).filter((other) => [...needs, ...after].includes(other)),
      ]),
    ),
  };
}
