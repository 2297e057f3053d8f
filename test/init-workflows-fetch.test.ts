import { expect, test } from "bun:test";
import { join } from "node:path";
import { propose } from "../src/setup/init/init.ts";
import { ci, draftOf, machineWith, steps, uses, workflow } from "./support/workflows.ts";
import { World, writeFiles } from "./support/world.ts";

const COMMIT = "0123456789abcdef0123456789abcdef01234567";
const OTHER = "https://git.example/a/other.git";
const checkout = (given) => uses("actions/checkout@v4", { repository: "a/other", path: "other", ...given });
const inside = (run) => ({ run, "working-directory": "other" });

/** Serves the repositories in the world over HTTP. Those named `private` ask for a login. */
function gitServer(world) {
  const logins = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const { pathname, search } = new URL(request.url);
      const login = request.headers.get("authorization");
      if (login) logins.push(login);
      if (pathname.includes("private") && !login)
        return new Response("", { status: 401, headers: { "www-authenticate": 'Basic realm="git"' } });
      const isListing = search !== "";
      const folder = join(world.root, ...pathname.split("/").slice(1, 3));
      const argv = ["git", "upload-pack", "--stateless-rpc", ...(isListing ? ["--advertise-refs"] : []), folder];
      const env = { ...world.env, GIT_PROTOCOL: "version=2" };
      const { stdout } = Bun.spawn(argv, { env, stdin: await request.bytes() });
      const type = `application/x-git-upload-pack-${isListing ? "advertisement" : "result"}`;
      return new Response(await stdout.bytes(), { headers: { "content-type": type } });
    },
  });
  return { url: server.url.origin, logins, [Symbol.dispose]: () => server.stop(true) };
}

async function initialised(world, files) {
  const repo = await world.repo("my app", files);
  expect((await repo.drover(["init"])).code).toBe(0);
  await repo.commit();
  return repo;
}

async function outcomesIn(repo) {
  const { json } = await repo.drover(["check", "--json", "--keep-going"]);
  expect(json.problem).toBeFalsy();
  return Object.fromEntries(json.checks.map(({ name, outcome }) => [name, outcome]));
}

test("what follows a branch of another repository always runs, and what follows a commit is reused", async () => {
  using world = new World();
  using server = gitServer(world);
  const other = await world.repo("a/other", { Makefile: "test:\n\tcmp word ../word\n", word: "same" });
  const ref = await other.git("rev-parse", "HEAD");
  const tests = { name: "Test", ...inside("make test && mkdir -p .mypy_cache && touch .mypy_cache/a") };
  const cache = uses("actions/cache@v4", { path: "other/.mypy_cache" });
  const at = { "github-server-url": server.url };
  const repo = await initialised(world, {
    word: "same",
    "get.sh": `#!/bin/sh\ngit clone -q ${server.url}/a/other\n`,
    ...ci({
      action: steps(checkout(at), tests),
      clone: steps(`git clone --depth 1 ${server.url}/a/other`, cache, tests),
      script: steps("./get.sh", tests),
      pinned: steps(checkout({ ...at, ref }), tests),
      reset: steps(`git clone ${server.url}/a/other\ncd other\ngit checkout ${ref}`, tests),
    }),
  });
  const each = (outcome, ...jobs) => Object.fromEntries(jobs.map((job) => [`${job}: Test`, outcome]));
  expect(await outcomesIn(repo)).toMatchObject(each("passed", "action", "clone", "script", "pinned", "reset"));
  await other.commit({ word: "moved" });
  expect(await outcomesIn(repo)).toMatchObject({
    ...each("failed", "action", "clone", "script"),
    ...each("reused", "pinned", "reset"),
  });
  await repo.commit({ word: "moved" });
  expect(await outcomesIn(repo)).toMatchObject({
    ...each("passed", "action", "clone", "script"),
    ...each("failed", "pinned", "reset"),
  });
  expect(await repo.git("status", "--porcelain", "--ignored")).toBe("");
});

test("another repository is fetched with none of the user's logins", async () => {
  using world = new World();
  using server = gitServer(world);
  await world.repo("a/private", { word: "" });
  world.program("askpass", "#!/bin/sh\necho made-up\n");
  const repo = await initialised(
    world,
    ci({
      action: steps(checkout({ repository: "a/private", "github-server-url": server.url }), "test -f other/word"),
      clone: steps({ name: "Get", run: `git clone ${server.url}/a/private` }, "test -f private/word"),
    }),
  );
  writeFiles(world.home, {
    ".netrc": "machine 127.0.0.1 login me password made-up\n",
    ".git-credentials": `${server.url.replace("//", "//me:made-up@")}\n`,
  });
  await repo.git("config", "--global", "credential.helper", "store");
  await repo.git("config", "--global", "http.extraHeader", "Authorization: Bearer made-up");
  Object.assign(world.env, { GIT_ASKPASS: join(world.bin, "askpass"), SSH_ASKPASS: join(world.bin, "askpass") });
  expect(await outcomesIn(repo)).toMatchObject({ "action: Fetch a/private": "failed", "clone: Get": "failed" });
  expect(server.logins).toEqual([]);
  await repo.git("ls-remote", `${server.url}/a/private`);
  expect(server.logins).not.toEqual([]);
});

test("the base is checked out beside the commit", async () => {
  using world = new World();
  const base = uses("actions/checkout@v4", { ref: "${{ github.event.pull_request.base.sha }}", path: "old" });
  const repo = await initialised(world, {
    api: "a",
    ...ci({ job: steps(base, { name: "Same", run: "cmp api old/api" }) }),
  });
  await repo.git("switch", "-qc", "topic");
  await repo.commit({ more: "" });
  expect(await outcomesIn(repo)).toMatchObject({ Same: "passed" });
  await repo.commit({ api: "b" });
  await repo.commit({ more: "yet" });
  expect(await outcomesIn(repo)).toMatchObject({ Same: "failed" });
});

test("a job that gets another's build of a moving ref always runs too", async () => {
  using world = new World();
  const artifact = (verb) => uses(`actions/${verb}-artifact@v4`, { name: "built", path: "other" });
  const repo = await world.repo(
    "app",
    ci({
      build: steps("npm ci", checkout({ ref: "v1.0.0" }), inside("npm run build"), artifact("upload")),
      use: { needs: "build", ...steps(artifact("download"), "npm test") },
    }),
  );
  const { text } = await propose(repo.dir, { platform: "linux", machine: machineWith() });
  const { checks } = Bun.TOML.parse(text);
  expect(checks.map(({ inputs }) => inputs)).toEqual(["install", ...Array(5).fill(undefined)]);
});

test.each([
  [`git clone ${OTHER}`, inside("yarn install && yarn add ../a.tgz && yarn why a && yarn build && yarn test")],
  [`git init other\ncd other\ngit remote add origin ${OTHER}\ngit fetch origin ${COMMIT}\ngit checkout FETCH_HEAD`],
  [`git clone ${OTHER}`, inside("git fetch origin next"), inside("git checkout next")],
  [`git clone -b v1 ${OTHER} /tmp/other`, "cmake -S /tmp/other -B build", "./compare.sh /tmp/other"],
  [checkout({ token: "${{ secrets.GITHUB_TOKEN }}", submodules: true }), inside("./gradlew check")],
])("carries over %j", async (...job) => {
  const { states, commands } = await draftOf(ci({ job: steps(...job) }));
  expect([states.job, commands.length]).toEqual(["covered", job.length]);
  expect(commands.join("\n")).not.toMatch(/(?<!PROMPT=0 )git (-C \S+ )?(clone|fetch|submodule)/);
});

test.each([
  ["may use a login of yours", ["git clone git@git.example:a/other.git"]],
  ["may use a login of yours", ["git clone https://me@git.example/a/other.git"]],
  ["may use a login of yours", ['git clone "$(cat url)" other']],
  ["may use a login of yours", [`/usr/bin/git clone ${OTHER}`]],
  ["not new for each run", [`git clone ${OTHER} /srv/other`]],
  ["not new for each run", [`git clone ${OTHER} ~/.rustup/other`]],
  ["not new for each run", [`git clone ${OTHER} "$RUNNER_TOOL_CACHE/other"`]],
  ["not new for each run", [`git fetch ${OTHER} main`]],
  ["has not read", [checkout(), "other/prepare.sh"]],
  ["has not read", [checkout(), "cd other && bash prepare.sh"]],
  ["has not read", [checkout(), "make -C other world"]],
  ["has not read", [checkout(), inside("npm run everything")]],
  ["has not read", [checkout(), 'echo "$PWD/other/bin" >> $GITHUB_PATH']],
  ["has not read", [`git clone ${OTHER} "$HOME/other"\n. ~/other/env.sh`]],
])("asks, since it %s: %j", async (reason, job) => {
  const files = ci({ job: steps(...job, "npm test") });
  const { doubts, commands, states } = await draftOf(files);
  expect(doubts[0].reason).toContain(reason);
  expect(commands).not.toContain("npm test");
  expect(states.job).not.toBe("covered");
  expect((await draftOf(files, { accepted: [doubts[0].where] })).states.job).toBe("covered");
});

test("a checkout comes from the repository's own forge, and never with a secret or in the commit's place", async () => {
  const job = (given) => ({ job: steps(checkout(given), inside("npm test")) });
  const fetchOf = async (files, options) => (await draftOf(files, options)).commands.join("\n");
  expect(await fetchOf(ci(job()))).toContain("origin https://github.com/a/other\n");
  expect(await fetchOf(ci(job()), { server: "https://git.example/" })).toContain(
    "origin https://git.example/a/other\n",
  );
  expect(await fetchOf(ci(job()), { server: null })).toBe("");
  expect(await fetchOf({ ".gitea/workflows/ci.yml": workflow(job()) })).toBe("");
  for (const given of [
    { token: "${{ secrets.PAT }}" },
    { "ssh-key": "${{ secrets.KEY }}" },
    { path: "" },
    { ref: "${{ vars.REF }}" },
  ])
    expect(await fetchOf(ci(job(given)))).toBe("");
});

test("the forge is the one that the remote names", async () => {
  using world = new World();
  const repo = await world.repo("app", ci({ job: steps(checkout(), inside("npm test")) }));
  await repo.git("remote", "add", "origin", "git@git.example:us/app.git");
  const proposed = async () => (await repo.drover(["init", "--dry-run", "--json"])).json;
  expect((await proposed()).coverage[0].reasons[0]).toContain("a forge that drover does not know");
  world.settings('[forges."git.example"]\nkind = "gitea"\n');
  expect((await proposed()).config).toContain("origin https://git.example/a/other\n");
});
