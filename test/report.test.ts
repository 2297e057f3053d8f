// `report = true`: the comment that a status links to.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { reportComment } from "../src/repo/report/comment.ts";
import { MENDS, openedPull } from "./support/babysit.ts";
import { configOf, sh, tomlOf } from "./support/checks.ts";
import { eachForge, hostRepo } from "./support/forges.ts";
import { until, World, writeFiles } from "./support/world.ts";

const CHECKS = [
  { name: "Lint", run: ["true"], inputs: ["lint.txt"], outputs: [] },
  { name: "Tests", run: sh("! grep bug app.txt") },
];
const appWith = (checks, rest) => ({
  "app.txt": "fine\n",
  "lint.txt": "",
  ...tomlOf(checks, { report: true, ...rest }),
});
const APP = appWith(CHECKS);
const MACHINE = `'s machine (${process.platform} ${process.arch})`;
const COMMENTS = /\/issues\/.*comments/;

async function reported(kind, world, base = APP, more = {}) {
  const at = await openedPull(kind, world, { base, script: null, ...more });
  return { ...at, ...readers(at.hosted, at.number), push: () => at.repo.git("push", "-q", "origin", "work") };
}

function readers(hosted, number) {
  const bodies = async () => (await hosted.comments(number)).map(({ body }) => body);
  /** The only comment, which the commit's status links to. */
  async function linkedFrom(sha) {
    const comments = await hosted.comments(number);
    expect(comments).toHaveLength(1);
    expect(await hosted.statusLink(sha)).toBe(await hosted.commentUrl(number, comments[0].id));
    expect(comments[0].body).toContain(`about commit ${sha} only`);
    return comments[0];
  }
  return { bodies, linkedFrom };
}

eachForge((kind, test) => {
  test("one comment lists the checks, follows later commits, and is not overwritten for an older one", async () => {
    using world = new World();
    world.program("node", "#!/bin/sh\necho v22.3.0\n");
    using at = await reported(kind, world, appWith(CHECKS, { tools: { node: "22" } }));
    const { repo, hosted, sha } = at;
    const own = `${hosted.address.owner}${MACHINE}`;
    const run = await repo.drover(["check", "--json"]);
    const first = await at.linkedFrom(sha);
    expect(run.json.report).toEqual({ url: await hosted.statusLink(sha) });
    expect((await hosted.statuses(sha)).map(({ state }) => state)).toEqual(["pending", "success"]);
    expect(first.body).toContain(`### Validate (local): ${sha.slice(0, 7)} passed`);
    expect(first.body.replace(/[\d.]+s \|/g, "TIME |")).toContain(`| Tests | passed | TIME | ${own} |`);
    expect(first.body).toContain(`Tools on ${own}: node 22.3.0`);

    const broken = await repo.commit({ "app.txt": "a bug\n" });
    await at.push();
    expect((await repo.drover(["check"])).stdout).toContain(`The report: ${run.json.report.url}`);
    const second = await at.linkedFrom(broken);
    expect(second.id).toBe(first.id);
    expect(second.body).toMatch(/\| Lint \| reused \| saved [\d.]+s \| a pass of acme/);
    expect(second.body).toContain("| Tests | **failed** |");
    expect(second.body).toContain("\na bug\n```");

    for (const args of [
      ["check", sha],
      ["post", sha],
      ["check", "--only", "Lint"],
      ["post", "HEAD"],
    ]) {
      expect((await repo.drover(args)).code).toBe(0);
      expect(await at.bodies()).toEqual([second.body]);
    }
  });

  test("a run that begins takes the verdict away, and one that is killed leaves none", async () => {
    using world = new World();
    using at = await reported(kind, world, appWith([{ name: "Slow", run: sh('test -z "$SLOW" || sleep 50') }]));
    await at.repo.drover(["check"]);
    const run = at.repo.start(["check"], { env: { SLOW: "1" } });
    const shows = (text) => until(async () => (await at.bodies()).find((body) => body.includes(text)), text);
    expect(await shows("is being checked")).not.toContain("passed");
    run.child.kill("SIGKILL");
    expect(await shows("has no verdict")).toContain("Validation was interrupted");
    await until(() => at.hosted.statusLink(at.sha));
    await at.linkedFrom(at.sha);
  });

  test("a result from before the push is reported by the hook, by post and by the next run", async () => {
    using world = new World();
    using at = await reported(kind, world);
    const { repo, hosted } = at;
    async function checkedThenPushed() {
      const sha = await repo.commit();
      await repo.drover(["check"]);
      await at.push();
      return sha;
    }
    const posted = await checkedThenPushed();
    expect(await at.bodies()).toEqual([]);
    await repo.drover(["post", "HEAD"]);
    await at.linkedFrom(posted);

    const caughtUp = await checkedThenPushed();
    await repo.commit({ unpushed: "" });
    await repo.drover(["check"]);
    await at.linkedFrom(caughtUp);

    await repo.drover(["install-hook"]);
    const hooked = await checkedThenPushed();
    await until(() => hosted.statusLink(hooked), "the hook's poster");
    await at.linkedFrom(hooked);
  });

  for (const command of ["open", "babysit", "sweep"]) {
    test(`${command} reports on a pull request that is younger than the status`, async () => {
      using world = new World();
      const repo = await world.repo("app", { "lint.txt": "", ...configOf(CHECKS.slice(0, 1), { report: true }) });
      using hosted = await hostRepo(kind, world, repo);
      await repo.git("switch", "-qc", "work");
      const sha = await repo.commit({ "lint.txt": "new" });
      await repo.git("push", "-qu", "origin", "main", "work");
      expect((await repo.drover(["check", "--json"])).json).toMatchObject({ posted: true, report: {} });
      if (command !== "open") await hosted.openPull({ branch: "work" });
      const run = await repo.drover([command]);
      expect([run.code, run.output]).toEqual([0, expect.not.stringContaining("not up to date")]);
      expect((await readers(hosted, 1).linkedFrom(sha)).body).toContain("| Lint | passed |");
    });
  }

  test("babysit reports its repair, and takes nobody's report for feedback or for its own", async () => {
    using world = new World();
    using at = await reported(kind, world, APP, { change: { "app.txt": "bug\n" }, script: MENDS });
    const { hosted, number } = at;
    await at.repo.drover(["check"]);
    const [original] = await hosted.comments(number);
    await hosted.api("DELETE", `/issues/comments/${original.id}`).catch(() => {});
    await hosted.comment(number, original.body, { as: await hosted.person("alice", "write") });
    expect((await at.babysit()).json.state).toBe("green");
    expect(at.roles()).toEqual(["fix"]);
    const head = await hosted.tip("work");
    const [theirs, ours, ...others] = await hosted.comments(number);
    expect([theirs.body, others]).toEqual([original.body, []]);
    expect(ours.body).toContain(`${head.slice(0, 7)} passed`);
    expect(await hosted.statusLink(head)).toBe(await hosted.commentUrl(number, ours.id));
  });

  test("each context and each pull request at the commit has its own comment", async () => {
    using world = new World();
    using at = await reported(kind, world);
    const { repo, hosted } = at;
    await repo.git("push", "-q", "origin", "work:twin");
    const twin = await hosted.openPull({ branch: "twin" });
    await repo.drover(["check"]);
    const { body } = await at.linkedFrom(at.sha);
    expect(await readers(hosted, twin.number).bodies()).toEqual([body]);
    await repo.commit(appWith(CHECKS, { context: "Other --> name" }));
    await at.push();
    await repo.drover(["check"]);
    expect(await at.bodies()).toEqual([body, expect.stringContaining("### Other --\\> name: ")]);
  });

  test("an excerpt is short, masked and only text, even when a process without the variables posts it", async () => {
    using world = new World();
    const found = `ghp_${"a1B2c3".repeat(6)}`;
    const script = [
      "seq 1000 1100; echo '-----BEGIN RSA PRIVATE KEY-----'; yes MIIEowIBAAKCAQEAx7Qm2Zp9Lk4Vt | head -30",
      "echo '-----END RSA PRIVATE KEY-----'; echo \"key $DEPLOY_KEY in $HOME/project and /Users/carol/x\"",
      `echo ${found.slice(0, 8)}''${found.slice(8)}; printf '\\033[31m%s\\n' '\`\`\`' '@alice <!-- x -->' /close; exit 3`,
    ].join("\n");
    using at = await reported(kind, world, appWith([{ name: "@bob | <b>", script }]));
    const sha = await at.repo.commit();
    await at.repo.drover(["check"], { env: { DEPLOY_KEY: "zq8-Wm31-xk77-Pd02" } });
    await at.push();
    await at.repo.drover(["post", "HEAD"]);
    const { body } = await at.linkedFrom(sha);
    for (const text of [
      "zq8-Wm31",
      found,
      "MIIEow",
      world.home,
      "carol",
      "@alice",
      "@bob",
      "<b>",
      "<!-- x",
      "\n/close",
      "\x1b",
      "\n1000\n",
    ])
      expect(body).not.toContain(text);
    expect(body).toContain("key [redacted] in ~/project and ~/x");
    expect(body).toMatch(/\n````text\n(.*\n){20}````$/);
  });
});

test("the hook's poster reports also when the forge has the commit before the push has moved the branch", async () => {
  using world = new World();
  using at = await reported("github", world);
  const { repo, hosted } = at;
  await repo.drover(["install-hook"]);
  const sha = await repo.commit();
  await repo.drover(["check"]);
  // Git runs this hook between taking the objects and moving the branch.
  const gate = join(world.root, "gate");
  writeFiles(hosted.stored.dir, { "hooks/update": `#!/bin/sh\nuntil test -e ${gate}; do sleep 0.05; done\n` });
  const pushing = at.push();
  const asked = () => hosted.server.requests.some(({ path }) => path.includes(`${sha}/branches-where-head`));
  await until(asked, "the poster to look for the branch");
  await Bun.sleep(300);
  await Bun.write(gate, "");
  await pushing;
  await until(() => hosted.statusLink(sha), "the report");
  await at.linkedFrom(sha);
});

test("a refused comment costs neither the status nor babysit's progress, and is said", async () => {
  using world = new World();
  using at = await reported("github", world);
  const { repo, hosted, sha } = at;
  hosted.server.fault({ method: "POST", path: COMMENTS, status: 403, message: "Issue is locked", times: 99 });
  const run = await repo.drover(["check"]);
  expect([run.code, run.stdout]).toEqual([0, expect.stringMatching(/not up to date.*Issue is locked/)]);
  expect((await hosted.statuses(sha)).at(-1).state).toBe("success");
  const babysat = await at.babysit();
  expect([babysat.json.state, babysat.stderr]).toEqual(["green", expect.stringContaining("Issue is locked")]);
  hosted.server.faults.length = 0;
  await repo.drover(["post", "HEAD"]);
  await at.linkedFrom(sha);
});

test("a comment whose answer is lost, or whose poster is killed, is not made twice", async () => {
  for (const hang of [false, true]) {
    using world = new World();
    using at = await reported("github", world);
    at.hosted.server.fault({ method: "POST", path: COMMENTS, afterEffect: true, hang });
    const run = at.repo.start(["check"]);
    await until(async () => (await at.bodies()).length > 0);
    if (hang) run.child.kill("SIGKILL");
    expect((await run.done).output).not.toContain("not up to date");
    await at.repo.drover(["check"]);
    expect((await at.linkedFrom(at.sha)).body).toContain("| Tests | passed |");
  }
});

test("a slow comment does not keep the result from the status, or leave the report at the run's start", async () => {
  using world = new World();
  using at = await reported("github", world);
  const held = at.hosted.server.hold(({ method, path }) => method === "POST" && COMMENTS.test(path));
  const run = at.repo.start(["check"]);
  await until(async () => (await at.hosted.statuses(at.sha)).at(-1)?.state === "success");
  held.release();
  expect((await run.done).code).toBe(0);
  expect((await at.linkedFrom(at.sha)).body).toContain("| Tests | passed |");
});

test("without the key a run takes its two requests, and a key that is no boolean is a mistake", async () => {
  using world = new World();
  using at = await reported("github", world, appWith(CHECKS, { report: false }));
  at.hosted.server.requests.length = 0;
  await at.repo.drover(["check"]);
  expect(at.hosted.server.requests.map(({ body }) => body.state)).toEqual(["pending", "success"]);
  await at.repo.commit(appWith(CHECKS, { report: "yes" }));
  const run = await at.repo.drover(["check"]);
  expect([run.code, run.stdout]).toEqual([1, expect.stringMatching(/drover.toml:\d+: report: /)]);
});

const STATUS = { sha: "a".repeat(40), context: "Validate (local)", state: "failure", description: "", run: "1" };

test("a worker is named with its own tools, whether it ran the check or its pass was reused", async () => {
  const worker = (name, version) => ({
    name,
    tools: [{ name: "go", wanted: "1.24", version, matches: version === "1.24.1" }],
  });
  const checks = [
    { name: "Build", outcome: "passed", durationMs: 61_000, worker: worker("mini", "1.24.1") },
    { name: "Vet", outcome: "reused", durationMs: 0, savedMs: 4000, worker: worker("rack", "1.23.0") },
    { name: "Docs", outcome: "skipped", durationMs: 0 },
  ];
  const body = await reportComment(STATUS, { checks, tools: [], failures: [] }, "dana");
  expect(body.split("\n").filter(Boolean).slice(-5)).toEqual([
    "| Build | passed | 1m1s | worker mini |",
    "| Vet | reused | saved 4s | a pass of worker rack |",
    "| Docs | skipped |  |  |",
    "Tools on worker mini: go 1.24.1",
    "Tools on worker rack: go 1.23.0 (the repository asks for 1.24)",
  ]);
});

test("200 checks with the worst names all fit in a comment", async () => {
  const worker = (at) => ({
    name: `${at}${"|".repeat(300)}`,
    tools: [{ name: "*".repeat(300), wanted: "1", matches: false }],
  });
  const checks = Array.from({ length: 200 }, (_, at) => ({
    name: "<!".repeat(300),
    outcome: "reused",
    durationMs: 0,
    savedMs: 3_599_000,
    worker: worker(at),
  }));
  const failures = Array(5).fill({ title: "Tests", excerpt: "@".repeat(2000) });
  const body = await reportComment(STATUS, { checks, tools: [], failures }, "dana");
  expect(body.length).toBeLessThan(65_000);
  expect(body.match(/\| reused \|/g)).toHaveLength(200);
});
