import assert from "node:assert/strict";
import { Repo, type World } from "../../test/support/world.ts";
import { largeChange, sourcePath } from "../fixtures/large-change.ts";
import type { Benchmark } from "../harness/benchmark.ts";
import { DROVER } from "../harness/drover.ts";
import { interleave, timed, timedInOrder } from "../harness/measure.ts";

const JUDGES = ["maintenance", "review", "security"];
const JUDGE_SECONDS = 2;

/** Reads its prompt, waits, and reports a nit that names its role and the revision in its checkout. As the editor it answers at once. */
function useAgent(world: World, seconds: number): string[] {
  const finding = `{"path":"%s","line":1,"severity":"nit","title":"%s %s","scenario":"None","fix":"None"}`;
  const script = `cat >/dev/null
    [ $DROVER_ROLE = verify ] && echo '{"rejected":[]}' && exit
    ${seconds ? `sleep ${seconds};` : ""}
    case $DROVER_ROLE in review) file=${sourcePath(0)};; security) file=${sourcePath(1)};; *) file=${sourcePath(2)};; esac
    read -r line <$file
    printf '{"summary":"Read","findings":[${finding}]}' $file $DROVER_ROLE "\${line##* }"`;
  const command = ["sh", "-c", script];
  world.settings(`[agent]\nkind = "command"\ncommand = ${JSON.stringify(command)}\n`);
  return command;
}

/** Times `drover review`, then proves that every judge read this very branch. */
async function review(repo: Repo): Promise<number> {
  const { ms, json } = await timed(repo, [DROVER, "review", "--base", "main", "--force", "--json"]);
  const branch = await repo.git("branch", "--show-current");
  assert.equal(json.sha, await repo.git("rev-parse", "HEAD"));
  assert.equal(json.verdict, "approve");
  assert.deepEqual(json.unread, []);
  assert.deepEqual(
    json.findings.map((finding) => finding.title).sort(),
    JUDGES.map((judge) => `${judge} ${branch}`),
  );
  return ms;
}

export const reviewJudges: Benchmark = {
  about: "three judges that take equal time, against running them in turn",
  async *run({ world }) {
    const agent = useAgent(world, JUDGE_SECONDS);
    const { repo, next } = await largeChange(world, 3);
    await next("warm-up");
    await review(repo);
    const inTurn = JUDGES.map((judge) => ["env", `DROVER_ROLE=${judge}`, ...agent]);
    const samples = await interleave(
      { drover: () => review(repo), inTurn: () => timedInOrder(repo, inTurn) },
      { rounds: 3, warmUps: 0, before: (round) => next(`round-${round}`) },
    );
    yield {
      work: `Review, three judges of ${JUDGE_SECONDS} s`,
      unit: "ms",
      drover: samples.drover,
      baseline: { name: "the agent alone, three times", samples: samples.inTurn },
      target: { atMost: 0.4 },
    };
  },
};

export const reviewSize: Benchmark = {
  about: "a review's own time on 100,000 changed lines against git's, and on ten times as many",
  async *run({ world }) {
    useAgent(world, 0);
    const [large, tenfold] = [await largeChange(world, 1000), await largeChange(world, 10_000)];
    const worktree = new Repo(world, world.path("worktree"));
    await large.repo.git("worktree", "add", "-q", "--detach", worktree.dir, "main");
    let branch = "";
    const samples = await interleave(
      {
        large: () => review(large.repo),
        git: () =>
          timedInOrder(worktree, [
            ["git", "diff", `main...${branch}`],
            ["git", "checkout", "-qf", "--detach", branch],
          ]),
        tenfold: () => review(tenfold.repo),
      },
      {
        rounds: 3,
        warmUps: 0,
        async before(round) {
          branch = `round-${round}`;
          await Promise.all([large.next(branch), tenfold.next(branch)]);
        },
      },
    );
    yield {
      work: "Review, 1,000 files, 100,000 lines",
      unit: "ms",
      drover: samples.large,
      baseline: { name: "git diff + checkout", samples: samples.git },
      target: { below: 5 },
    };
    yield {
      work: "Review, 10,000 files, 1,000,000 lines",
      unit: "ms",
      drover: samples.tenfold,
      baseline: { name: "a tenth of it", samples: samples.large },
      target: { atMost: 10 },
    };
  },
};
