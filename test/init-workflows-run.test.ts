import { expect, test } from "bun:test";
import { ci, steps, uses } from "./support/workflows.ts";
import { World } from "./support/world.ts";

async function initialised(world, files) {
  const repo = await world.repo("my app", files);
  expect((await repo.drover(["init"])).code).toBe(0);
  return repo;
}

/** The checks that do not pass on a commit of these files. */
async function failuresOn(repo, files = {}) {
  await repo.commit(files);
  const { json } = await repo.drover(["check", "--json", "--keep-going"]);
  expect(json.problem).toBeFalsy();
  return json.checks.filter(({ outcome }) => outcome === "failed").map(({ name }) => name);
}

test("what steps hand on reaches later steps, their conditions and other jobs", async () => {
  using world = new World();
  const first = {
    env: { KEPT: "as is", CHANGED: "old" },
    outputs: { word: "${{ steps.read.outputs.word }}" },
    ...steps(
      'echo "CHANGED=new" >> $GITHUB_ENV\nif false; then echo "KEPT=no" >> $GITHUB_ENV; fi',
      'mkdir ${{ runner.temp }}/bin && ln -s "$(command -v git)" "$RUNNER_TEMP/bin/own"\necho "$RUNNER_TEMP/bin" >> $GITHUB_PATH',
      { id: "read", run: 'echo "word=$(cat word)" >> "$GITHUB_OUTPUT"' },
      'own --version && test "$CHANGED ${{ env.CHANGED }} $KEPT" = "new new as is"',
      { name: "Bad word", run: "false", if: "steps.read.outputs.word == 'BAD' || startsWith(env.CHANGED, 'o')" },
      { name: "No word", run: "false", if: "${{ !steps.read.outputs.word }}", "working-directory": "absent" },
    ),
  };
  const second = { needs: "first", if: "needs.first.outputs.word != 'bad'", ...steps({ name: "Word", run: "false" }) };
  const third = {
    needs: "first",
    ...steps({ name: "Same", run: 'test "$W" = "$(cat word)"', env: { W: "${{ needs.first.outputs.word }}" } }),
  };
  const repo = await initialised(world, { word: 'it\'s "good"', ...ci({ first, second, third }) });
  expect(await failuresOn(repo)).toEqual(["second: Word"]);
  expect(await failuresOn(repo, { word: "bad" })).toEqual(["first: Bad word"]);
});

test("artifacts arrive as the actions would lay them out, also in a checkout under a path", async () => {
  using world = new World();
  const upload = (name, path) => uses("actions/upload-artifact@v4", { name, path });
  const build = steps(
    "mkdir -p out/a/deep out/b && touch out/a/deep/x.js out/a/y.map out/b/z.tgz",
    upload("folder", "out/a"),
    upload("glob", "out/b/*.tgz"),
    upload("several", "out/**/*.js\nout/a/y.map\nout/b\n!out/a/y.map"),
  );
  const listing = "./folder/deep/x.js ./folder/y.map ./glob/z.tgz ./several/a/deep/x.js ./several/b/z.tgz";
  const use = steps(
    uses("actions/checkout@v4", { path: "src/app" }),
    uses("actions/download-artifact@v4", { path: "got" }),
    { name: "Layout", run: `cd got && test "$(echo $(find . -type f | sort))" = "${listing}"` },
    { name: "Beside", run: 'grep -q good "$GITHUB_WORKSPACE/src/app/word"' },
    { name: "Inside", run: "grep -q good word", "working-directory": "src/app" },
  );
  const repo = await initialised(world, { word: "good", ...ci({ build, use: { needs: "build", ...use } }) });
  expect(await failuresOn(repo)).toEqual([]);
  expect(await failuresOn(repo, { word: "bad" })).toContain("use: Beside");
});

test("a workflow for unusual changes runs only on a branch that makes one", async () => {
  using world = new World();
  const on = { pull_request: { paths: ["debian/**"] } };
  const repo = await initialised(world, {
    "a.c": "",
    "debian/rules": "",
    ...ci({ job: steps({ name: "Package", run: "false" }) }, { on }),
  });
  await repo.commit({});
  await repo.git("switch", "-c", "topic");
  expect(await failuresOn(repo, { "a.c": "changed" })).toEqual([]);
  expect(await failuresOn(repo, { "debian/rules": "changed" })).toEqual(["Package"]);
  expect(await failuresOn(repo, { "a.c": "again" })).toEqual(["Package"]);
});

test("a later commit does not hide an earlier one's change, and /tmp carries nothing over", async () => {
  using world = new World();
  const changed = { id: "c", run: "git diff --quiet HEAD^ HEAD -- word || echo word=1 >> $GITHUB_OUTPUT" };
  const guarded = steps(changed, { name: "Test", run: "npm test", if: "steps.c.outputs.word" });
  const fresh = steps({ name: "Fresh", run: "mkdir /tmp/drover-unpacked && cp word /tmp/drover-unpacked" });
  const files = { word: "good", "package.json": '{"scripts":{"test":"grep -q good word"}}' };
  const repo = await initialised(world, { ...files, ...ci({ guarded, fresh }) });
  await repo.commit({});
  await repo.git("switch", "-c", "topic");
  expect(await failuresOn(repo, { word: "bad" })).toEqual(["guarded: Test"]);
  expect(await failuresOn(repo, { other: "more" })).toEqual(["guarded: Test"]);
});
