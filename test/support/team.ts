// A repository in `[service] validate`, with a teammate and a stranger who have no drover.
import { join } from "node:path";
import { appendSettings } from "./agents.ts";
import { APP } from "./babysit.ts";
import { hostRepo, loggedInAs, untilMainIsKnown } from "./forges.ts";
import { until, World } from "./world.ts";

export const CONTEXT = "Validate (local)";

/** The options that put drover's clock ahead. */
export const minutesLater = (minutes) => ({
  env: {
    BUN_OPTIONS: `--preload=${join(import.meta.dir, "later.ts")}`,
    DROVER_TEST_AHEAD_MS: String(minutes * 60_000),
  },
});

/** `service` is more of that section, and `own` is the repository's under `[repos]`. Use with `using`. */
export async function team(kind, { base = APP, also = [], service = "", own } = {}) {
  const world = new World();
  const repo = await world.repo("app", base);
  const hosted = await hostRepo(kind, world, repo);
  await repo.git("push", "-q", "origin", "main");
  await untilMainIsKnown(hosted);
  const name = `${hosted.address.owner}/${hosted.address.name}`;
  appendSettings(world, `[service]\nvalidate = ${JSON.stringify([...also, name])}\n${service}`);
  if (own) appendSettings(world, `[repos."${name}"]\n${own}`);
  const [mate, stranger] = [await hosted.person("mate", "write"), await hosted.person("stranger", "read")];
  let strangersFork: Promise<unknown> | undefined;

  /** Opens a pull request from a branch of the repository or, with `from`, of that fork. */
  async function propose(branch, files, { as = mate, from, ...rest } = {}) {
    const push = (who) => repo.git(...loggedInAs(hosted, who), "push", "-qf", from?.url ?? "origin", branch);
    await repo.git("checkout", "-qB", branch, "main");
    const sha = await repo.commit(files);
    await push(as);
    const { number } = await hosted.openPull({ branch, as, from, ...rest });
    /** Pushes what `make` commits, or else a commit of these files. */
    async function update(make, who = as) {
      await repo.git("checkout", "-q", branch);
      await (typeof make === "function" ? make() : repo.commit(make));
      const pushed = await repo.git("rev-parse", "HEAD");
      await push(who);
      await until(async () => (await hosted.pull(number)).sha === pushed);
      return pushed;
    }
    const allow = (commit = sha) => hosted.comment(number, `/drover allow ${commit}`, { as: mate });
    return { number, sha, update, allow };
  }

  return {
    ...{ world, repo, hosted, name, mate, stranger, propose },
    async proposeAsStranger(branch, files, rest) {
      strangersFork ??= hosted.fork(stranger);
      return propose(branch, files, { as: stranger, from: await strangersFork, ...rest });
    },
    sweep: (options, ...flags) => world.drover(["sweep", "--json", ...flags], options),
    states: async (sha) => (await hosted.statuses(sha)).map(({ state }) => state),
    latest: async (sha) => (await hosted.statuses(sha)).at(-1),
    [Symbol.dispose]() {
      hosted[Symbol.dispose]();
      world[Symbol.dispose]();
    },
  };
}
