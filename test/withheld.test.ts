// The user's variables stay with the user. Every value here is made up.

import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { AgentWorld, ANSWER } from "./support/agent-job.ts";
import { commandAgent } from "./support/agents.ts";
import { APP, openedPull, repairing } from "./support/babysit.ts";
import { sh, tomlOf } from "./support/checks.ts";
import { connected, passed, withEnv } from "./support/connected.ts";
import { testWith } from "./support/programs.ts";
import { changedRepo } from "./support/review.ts";
import { World, writeFiles } from "./support/world.ts";

const SECRETS = {
  PGPASSWORD: "madeupPg123456",
  DB_PASS: "madeupPlain99",
  FOO: "madeup7Foo8Bar9",
  NPM_TOKEN: "madeup-npm-0123456789",
  AWS_SECRET_ACCESS_KEY: "madeupAWS0123456789",
  DATABASE_URL: "postgres://app:madeup%2Fpw@db.example/app",
};
const storeSecrets = (world, text) => writeFiles(world.env.XDG_CONFIG_HOME, { "drover/env": text });
const REPORTS_ENV = `() => ({ summary: Object.keys(process.env).join(" "), findings: [] })`;

async function namesGiven(sandbox) {
  using world = new AgentWorld();
  commandAgent(world, REPORTS_ENV, { sandbox, settings: 'pass_env = ["MY_LOGIN", "MY_STORED", "UNSET"]' });
  storeSecrets(world, "MY_STORED=stored-1234\nOTHER_STORED=stored-5678\n");
  const env = { ...SECRETS, MY_LOGIN: "mine-1234", HTTPS_PROXY: "http://me:pw@127.0.0.1:1", SSH_AUTH_SOCK: "/none" };
  const names = (await world.job({ env })).answer.summary.split(" ");
  expect(names).toEqual(expect.arrayContaining(["PATH", "HOME", "LANG", "HTTPS_PROXY", "MY_LOGIN", "MY_STORED"]));
  for (const name of [...Object.keys(SECRETS), "OTHER_STORED", "SSH_AUTH_SOCK", "GH_TOKEN", "UNSET"])
    expect(names).not.toContain(name);
}

test("an unconfined agent gets only what is allowed and what pass_env names", () => namesGiven(false));
testWith("bwrap")("so does a confined one", () => namesGiven(true));

test.each([
  ["GITEA_TOKEN", {}],
  ["SLACK_BOT_TOKEN", {}],
  ["ALIAS", { ALIAS: "PRIVATE-GITEA_TOKEN" }],
  ["NODE_AUTH_TOKEN", { NODE_AUTH_TOKEN: `ghp_${"a".repeat(36)}` }],
])("pass_env cannot hand over the token in %s", async (name, env) => {
  using world = new AgentWorld();
  const agent = commandAgent(world, REPORTS_ENV, { settings: `pass_env = ["${name}"]` });
  await expect(world.job({ env })).rejects.toThrow(`agent.pass_env: ${name} holds a token`);
  expect(agent.calls()).toEqual([]);
});

test("a prompt and its input are masked, the secrets file's values too, and ordinary values stay", async () => {
  using world = new AgentWorld();
  const agent = commandAgent(world, `() => (${JSON.stringify(ANSWER)})`);
  storeSecrets(world, "\uFEFFANYTHING=madeup-stored\r\n");
  const ordinary = { NODE_ENV: "production", EDITOR: "vim", PORT: "8080", BRANCH: "fix/login", WHERE: world.home };
  const text = [...Object.values(SECRETS), "madeup/pw", "madeup-stored"].join(" ");
  const kept = Object.values(ordinary).join(" ");
  await world.job({ prompt: `${text}\n${kept}`, input: { logs: [{ text, kept }] }, env: { ...SECRETS, ...ordinary } });
  const hidden = Array(8).fill("[redacted]").join(" ");
  expect(agent.calls()).toMatchObject([{ prompt: `${hidden}\n${kept}`, input: { logs: [{ text: hidden, kept }] } }]);
});

testWith("bwrap")("the log of the user's own run is masked for a process that never had the variables", async () => {
  using world = new World();
  const run = sh("! grep bug app.txt || { env | grep --color=always -e madeup -e shop-; exit 1; }");
  const base = { ...APP, "name.txt": "shop-v2\n", ...tomlOf([{ name: "Tests", run }]) };
  using pr = await openedPull("github", world, { base, change: { "app.txt": "bug\n" } });
  expect((await pr.repo.drover(["check"], { env: { ...SECRETS, APP: "shop-v2" } })).code).toBe(1);
  await pr.babysit();
  const fix = pr.agent.calls().find(({ role }) => role === "fix");
  expect(fix.prompt).toContain("NPM_TOKEN=[redacted]");
  expect(fix.prompt).toContain("APP=shop-v2");
  expect(JSON.stringify([fix.prompt, fix.input])).not.toMatch(/Pg123456|Plain99|7Foo8|npm-0123|AWS0123|%2Fpw/);
});

testWith("bwrap")("a change that gains a withheld value is held, and one with ordinary values is pushed", async () => {
  using world = new World();
  const leaks = {
    "db.ini": "madeupPg123456",
    "url.txt": "madeup%2Fpw",
    "blob.bin": "\0madeup7Foo8Bar9",
    madeupPlain99: "",
  };
  const writing = (files, summary = "Mended") =>
    repairing(`for (const file of Object.entries(${JSON.stringify({ "app.txt": "mended", ...files })})) fs.writeFileSync(...file);
      return { outcome: "done", summary: "${summary}" }`);
  const base = { ...APP, "compose.yml": "password: dev-password-17\n" };
  using pr = await openedPull("github", world, { base, change: { "app.txt": "bug\n" }, script: writing(leaks) });
  Object.assign(world.env, SECRETS, { NODE_ENV: "production", DEV_PASSWORD: "dev-password-17", WAS: pr.sha });
  await pr.babysit();
  expect(await pr.show("app.txt")).toBe("bug");
  const shown = JSON.stringify(await pr.inbox());
  for (const path of ["db.ini", "url.txt", "blob.bin", "[redacted]"]) expect(shown).toContain(`${path} gains a secret`);
  expect(shown).not.toContain("madeup");

  await pr.pushTo("work", { "other.txt": "more\n" });
  pr.agent.rewrite(writing({ "test.ini": "production dev-password-17" }, "It was madeup7Foo8Bar9"));
  await pr.babysit();
  expect(await pr.show("test.ini")).toBe("production dev-password-17");
  expect(await pr.show("", { format: "%B" })).toContain("It was [redacted]");
});

test("a finding is masked in SARIF and JSON", async () => {
  using world = new World();
  const finding = {
    path: "a.js",
    line: 1,
    severity: "minor",
    title: "Uses madeup7Foo8Bar9",
    scenario: "In shop-v2",
    fix: "madeupPlain99",
  };
  const script = `({ role }) => role === "verify" ? { rejected: [] } : { summary: "Read", findings: [${JSON.stringify(finding)}] }`;
  const { review } = await changedRepo(world, { "a.js": "shop-v2\n" }, { script });
  const { stdout } = await review(["--sarif", world.path("out.sarif")], { env: { ...SECRETS, APP: "shop-v2" } });
  for (const text of [stdout, readFileSync(world.path("out.sarif"), "utf8")]) {
    expect(text).toContain("In shop-v2");
    expect(text).toContain("redacted");
    expect(text).not.toContain("madeup");
  }
});

test("every text that goes to a forge is masked, and what names things is not", async () => {
  using it = await connected("github");
  const { world, repo, hosted, forge, sha } = it;
  await repo.git("checkout", "-qb", "work");
  await repo.commit({ "a.js": "x\n" });
  await repo.git("push", "-q", "origin", "work");
  const text = `${SECRETS.FOO} ${hosted.token}`;
  const marker = `<!-- drover:${sha} -->`;
  await withEnv({ ...world.env, ...SECRETS, WAS: sha, PROJECT_ID: "payments-api" }, async () => {
    await forge.postStatus(sha, { ...passed, description: `${"x".repeat(130)} ${text}` });
    const head = { repo: hosted.address, branch: "work" };
    const pull = await forge.openPull({ head, base: "main", title: `payments-api ${text}`, body: text });
    expect(pull.title).toBe("payments-api [redacted] [redacted]");
    await forge.addComment(pull.number, `${marker}\n${text}`);
    const comments = [{ path: "a.js", line: 1, body: text }];
    await forge.addReview(pull.number, { sha: pull.head.sha, event: "comment", body: text, comments });
    await forge.reply(pull.number, (await forge.discussion(pull.number)).threads[0], text);

    const discussion = await forge.discussion(pull.number);
    expect(discussion.comments.map(({ body }) => body)).toContain(`${marker}\n[redacted] [redacted]`);
    expect(discussion.threads[0].comments.map(({ body }) => body)).toEqual(Array(2).fill("[redacted] [redacted]"));
    expect(JSON.stringify([discussion, await forge.pull(pull.number)])).not.toContain("madeup");
  });
  expect(await hosted.statuses(sha)).toMatchObject([{ description: `${"x".repeat(130)} [redacte…` }]);
});
