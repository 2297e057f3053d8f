import assert from "node:assert/strict";
import { join } from "node:path";
import { countingProxy } from "../../test/support/counting-proxy.ts";
import { hostRepo } from "../../test/support/forges.ts";
import { findProgram } from "../../test/support/programs.ts";
import { projectRoot, until, type World } from "../../test/support/world.ts";
import type { Benchmark } from "../harness/benchmark.ts";
import { DROVER } from "../harness/drover.ts";
import { timed } from "../harness/measure.ts";

const REPOS = 10;
const PULLS_EACH = 20;
const MINUTE_MS = 60_000;

/** A repository of green pull requests with a comment each, whose branches go up in one push. */
async function addRepository(world: World, name: string) {
  const repo = await world.repo(name, { "README.md": name });
  const hosted = await hostRepo("gitea", world, repo, { name });
  const heads = [];
  for (let index = 0; index < PULLS_EACH; index++) {
    await repo.git("checkout", "-qb", `work-${index}`, "main");
    heads.push({ branch: `work-${index}`, sha: await repo.commit({ "new.txt": `${index}\n` }) });
  }
  await repo.git("push", "-q", "--all", "origin");
  const pulls = [];
  for (const { branch, sha } of heads) {
    const { number } = await hosted.openPull({ branch });
    await hosted.setStatus(sha, { context: "ci" });
    const { id } = await hosted.comment(number, "@codex review");
    pulls.push({ repo, hosted, branch, sha, number, commentId: id });
  }
  return pulls;
}

export const sweepGitea: Benchmark = {
  about: "the requests of quiet sweeps on a real Gitea, with 200 pull requests in 10 repositories",
  async *run({ world }) {
    if (!findProgram("gitea")) return console.error("Skipped: put gitea on the PATH, or name it in DROVER_TEST_GITEA.");
    const pulls = [];
    for (let index = 0; index < REPOS; index++) pulls.push(...(await addRepository(world, `app-${index}`)));
    const [{ repo, hosted }] = pulls;
    const { host, owner } = hosted.address;
    using proxy = countingProxy(host);
    world.settings(`[forges."${host}"]\nkind = "gitea"\napi = "http://${proxy.host}/api/v1"\n[repos."${owner}/*"]\n`);

    let minutes = 0;
    /** Runs `drover sweep` this many minutes after the last, and gives what it found active. */
    async function sweep(minutesLater = 1) {
      minutes += minutesLater;
      proxy.requests.length = 0;
      const preload = `--preload=${join(projectRoot, "test/support/later.ts")}`;
      const env = { BUN_OPTIONS: preload, DROVER_TEST_AHEAD_MS: `${minutes * MINUTE_MS}` };
      const { json } = await timed(repo, [DROVER, "sweep", "--json"], { env });
      assert.equal(json.pulls.length, pulls.length);
      assert.deepEqual(json.problems, []);
      return json.pulls.filter(({ activity }) => activity === "active").map(({ url }) => new URL(url).pathname);
    }
    const pathOf = (pull): string => `/${owner}/${pull.hosted.address.name}/pulls/${pull.number}`;

    // Gitea's clock has to leave the second of the last change.
    await Bun.sleep(2000);
    assert.equal((await sweep(0)).length, pulls.length);
    await sweep(30);
    const counts = [];
    const asked = new Set<string>();
    for (let round = 0; round < 10; round++) {
      assert.deepEqual(await sweep(), []);
      counts.push(proxy.requests.length);
      for (const path of proxy.requests) asked.add(path);
    }
    for (const { hosted: at, sha } of pulls)
      for (const path of [`commits/${sha}/status`, "branches/main", "issues/comments"])
        assert(asked.has(`/api/v1/repos/${owner}/${at.address.name}/${path}`), `Nothing asked for ${path}`);

    const [pushed, commented, edited, reported] = [0, 1, 2, 3].map(
      (nth) => pulls[Math.floor((nth * pulls.length) / 4)],
    );
    const updatedAt = async () => (await pushed.hosted.api("GET", `/issues/${pushed.number}`)).updated_at;
    const before = await updatedAt();
    await pushed.repo.git("checkout", "-q", pushed.branch);
    await pushed.repo.commit({ "more.txt": "more\n" });
    await pushed.repo.git("push", "-q", "origin", pushed.branch);
    await until(async () => (await updatedAt()) !== before, "Gitea to take in the push");
    await commented.hosted.comment(commented.number, "@codex review");
    assert.deepEqual((await sweep()).sort(), [pushed, commented].map(pathOf).sort());

    await edited.hosted.editComment(edited.commentId, "@codex review again");
    await reported.hosted.setStatus(reported.sha, { context: "lint" });
    const unseen = new Set([edited, reported].map(pathOf));
    for (let round = 0; round < 10 && unseen.size > 0; round++) for (const path of await sweep()) unseen.delete(path);
    assert.deepEqual([...unseen], []);

    const mean = counts.reduce((sum, count) => sum + count) / counts.length;
    console.error(`Requests in each sweep: ${counts.join(", ")}`);
    const work = `Quiet sweep on Gitea, ${pulls.length} PRs in ${REPOS} repositories, on average`;
    yield { work, unit: "requests", drover: [mean], target: { atMost: 30 } };
  },
};
