import { commandAgent, passingTo } from "./agents.ts";
import { sh, tomlOf } from "./checks.ts";
import { hostRepo } from "./forges.ts";
import { until } from "./world.ts";

/** The check fails while app.txt holds "bug". */
export const APP = { "app.txt": "fine\n", ...tomlOf([{ name: "Tests", run: sh("! grep bug app.txt") }]) };

/** An agent's script. `edit` is the source of statements for its repair roles; as a judge it finds nothing. */
export function repairing(edit, rest = "") {
  return `async ({ role, prompt, input }) => {
    const fs = require("node:fs");
    ${rest}
    if (role === "verify") return { rejected: [] };
    if (["review", "security", "maintenance"].includes(role)) return { summary: "Fine", findings: [] };
    ${edit};
    return { outcome: "done", summary: "Mended it" };
  }`;
}

export const MENDS = repairing('fs.writeFileSync("app.txt", "mended\\n")');

/** A hosted repository whose clone is on the branch `work`, with an open pull request. Use with `using`. */
export async function openedPull(
  kind,
  world,
  { base = APP, change = { "new.txt": "new\n" }, script = MENDS, name, beside } = {},
) {
  const repo = await world.repo(name ?? "app", base);
  const hosted = await hostRepo(kind, world, repo, { name, beside });
  await repo.git("checkout", "-qb", "work");
  const sha = await repo.commit(change);
  await repo.git("push", "-qu", "origin", "main", "work");
  const { number } = await hosted.openPull({ branch: "work" });
  const agent = script ? commandAgent(world, script, { settings: passingTo(script) }) : undefined;

  /** Pushes a commit as someone else would, from another clone. */
  async function pushTo(branch, files) {
    const other = await world.clone(hosted.url, `other-${crypto.randomUUID()}`, "-b", branch);
    const pushed = await other.commit(files);
    await other.git("push", "-q");
    if (branch === "work") await until(async () => (await hosted.pull(number)).sha === pushed);
    return pushed;
  }

  return {
    ...{ repo, hosted, number, sha, agent, pushTo },
    roles: () => agent.calls().map(({ role }) => role),
    babysit: (...flags) => repo.drover(["babysit", "--json", ...flags]),
    inbox: async () => (await repo.drover(["inbox", "--json"])).json.items,
    /** `git show` on a branch as the forge has it: a file's text or, with `format`, the tip's facts. */
    async show(path, { branch = "work", format } = {}) {
      await repo.git("fetch", "-q", "origin");
      return repo.git(
        "show",
        ...(format ? ["-s", `--format=${format}`, `origin/${branch}`] : [`origin/${branch}:${path}`]),
      );
    },
    [Symbol.dispose]: hosted[Symbol.dispose],
  };
}
