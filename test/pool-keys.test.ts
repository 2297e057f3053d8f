// A pool with TLS and keys: who gets in, and what each may do.
import { expect } from "bun:test";
import { readFileSync, statSync } from "node:fs";
import { connect } from "@nats-io/transport-node";
import { signerFor } from "../src/pool/sign.ts";
import { sh, tomlOf } from "./support/checks.ts";
import { Pool, places, REPO, UNCONFINED } from "./support/pool.ts";
import { testWith } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

const poolTest = testWith("nats-server", "bwrap", "openssl");
const check = (repo, ...flags) => repo.drover(["check", "--json", ...flags]);
const TESTS = { ...tomlOf([{ name: "Tests", run: sh("true"), inputs: ["src"] }]), "src/a": "1" };
const keyPath = (world) => `${world.env.XDG_CONFIG_HOME}/drover/pool.key`;

poolTest("init, invite and join give a pool that runs checks and shares passes", async () => {
  await using pool = await Pool.start({ keys: true });
  await pool.worker("mac", { labels: ["xcode"] });
  const mine = await pool.member(TESTS);
  expect(places(await check(mine, "--pool"))).toEqual({ Tests: "passed@mac" });
  expect(places(await check(await pool.member(mine, { name: "mate" })))).toEqual({ Tests: "reused@mac" });

  const status = await mine.drover(["pool", "status"]);
  expect(status.code, status.output).toBe(0);
  expect(status.output).toMatch(/mac +.*xcode +0 of 1.*in 1 check\./s);
  for (const path of [keyPath(mine.world), pool.config]) expect(statSync(path).mode & 0o77).toBe(0);
  const { secret } = JSON.parse(readFileSync(keyPath(mine.world), "utf8")).repos[REPO];
  expect(readFileSync(pool.config, "utf8")).not.toContain(secret);
  expect((await pool.owner.drover(["pool", "status"])).output).toMatch(/mac +worker +git.example.*laptop +member/s);
  const byName = await pool.machine("named", { url: `nats://localhost:${pool.port}` });
  expect((await byName.drover(["pool", "status"])).code).toBe(0);
  expect((await mine.drover(["worker"])).stderr).toContain("This machine's key is a member's");
});

poolTest("join names the pool in settings that have none, and takes a key as an editor saves it", async () => {
  await using pool = await Pool.start({ keys: true });
  const { json } = await pool.owner.drover(["pool", "invite", "new", "--repo", "Acme/App", "--json"]);
  using world = new World();
  await Bun.write(world.path("new.key"), `\ufeff${readFileSync(json.file, "utf8").replaceAll("\n", "\r\n")}`);
  expect((await world.drover(["pool", "join", world.path("new.key")])).output).toContain("for github.com/acme/app");
  await until(async () => (await world.drover(["pool", "status"])).output.includes("No worker has joined"));

  await Bun.write(world.path("cut.key"), readFileSync(json.file, "utf8").slice(0, -20));
  const refused = await world.drover(["pool", "join", world.path("cut.key")]);
  expect([refused.code, refused.output]).toEqual([2, expect.stringContaining("is not a key")]);
  expect((await world.drover(["pool", "status"])).code).toBe(0);
});

poolTest("an address that is not loopback is not used without a key, though a server would answer there", async () => {
  await using pool = await Pool.start();
  const world = await pool.machine("keyless", { url: `nats://0.0.0.0:${pool.port}` });
  const result = await check(await world.repo("app", TESTS));
  expect([result.code, result.stderr]).toEqual([0, expect.stringContaining("it takes TLS and a key")]);
  for (const command of [["worker"], ["pool", "status"]])
    expect(await world.drover(command)).toMatchObject({ code: 2, stderr: expect.stringContaining("TLS and a key") });
});

poolTest("a key is sent to no server but its own, and the server takes nobody without one", async () => {
  await using pool = await Pool.start({ keys: true });
  await using other = await Pool.start({ keys: true });
  await using plain = await Pool.start();
  for (const { url } of [other, plain]) {
    const { code, output } = await (await pool.machine("misled", { url })).drover(["pool", "status"]);
    expect([code, output]).toEqual([2, expect.stringMatching(/certificate|tls/i)]);
  }
  expect((await (await plain.machine("keyless", { url: pool.url })).drover(["pool", "status"])).code).toBe(2);
});

poolTest("a key is for its repositories alone", async () => {
  await using pool = await Pool.start({ keys: true });
  const worker = await pool.worker("w", { repos: ["acme/other"] });
  expect((await check(await pool.member(TESTS), "--pool")).json.description).toContain("the pool has no worker");
  const outsider = await pool.member(TESTS, { name: "outsider", repos: ["acme/other"] });
  expect((await check(outsider, "--pool")).json.problem).toContain(`Your key to the pool is not for ${REPO}`);
  const local = await check(outsider);
  expect([local.code, local.stderr]).toEqual([0, expect.not.stringContaining("pool")]);
  expect(worker.jobs()).toBe(0);
});

poolTest("the server lets a member's key neither write a pass nor take a job", async () => {
  await using pool = await Pool.start({ keys: true });
  await pool.worker("w");
  const key = JSON.parse(readFileSync(keyPath(await pool.machine("laptop")), "utf8"));
  const connection = await connect({
    servers: `127.0.0.1:${pool.port}`,
    tls: { ca: key.certificate, servername: "drover-pool" },
    authenticator: signerFor(key.repos[REPO]),
  });
  const subjects = ["$KV.passes.pass.a", "$KV.passes.reads.a", "$JS.API.STREAM.UPDATE.KV_passes"];
  subjects.push("$JS.API.STREAM.PURGE.KV_passes", "$JS.API.CONSUMER.MSG.NEXT.jobs.a", "drover.run.a.b");
  for (const subject of subjects) connection.publish(subject, "{}");
  await connection.flush();
  await connection.close();
  for (const subject of subjects) await pool.server.says(`Subject "${subject}"`);
  expect(pool.server.output.match(/Publish Violation/g)).toHaveLength(subjects.length);
});

poolTest("a worker that is revoked mid-check counts for nothing, and a revoked member checks locally", async () => {
  await using pool = await Pool.start({ keys: true, lostAfter: "2s" });
  const first = await pool.worker("first", { settings: UNCONFINED, env: { WAIT: "60" } });
  const repo = await pool.member(tomlOf([{ name: "Tests", run: sh("sleep ${WAIT:-0}") }]));
  const running = check(repo, "--pool");
  await first.says("Started a job");
  await pool.worker("second");
  expect((await pool.owner.drover(["pool", "revoke", "first"])).output).toContain("has taken that in");
  expect(places(await running)).toEqual({ Tests: "passed@second" });
  expect(await first.child.exited).toBe(2);
  expect(first.output).toContain("refuses this machine");

  await pool.owner.drover(["pool", "revoke", "laptop"]);
  await until(async () => (await repo.drover(["pool", "status"])).output.includes("refuses this machine"));
  const local = await check(repo, "--pool", "--force");
  expect([places(local), local.stderr]).toEqual([{ Tests: "passed@here" }, expect.stringContaining("refuses")]);
  expect((await pool.owner.drover(["pool", "revoke", "nobody"])).stderr).toContain("It has second.");
});

poolTest(
  "a bare name is the current clone's or on the one forge, and status and doctor say what a key is for",
  async () => {
    await using pool = await Pool.start({ keys: true });
    const invite = ["pool", "invite", "new", "--repo", "Acme/App", "--json"];
    const clone = await pool.owner.repo("app", TESTS);
    await clone.git("remote", "add", "origin", `https://${REPO}.git`);
    expect((await clone.drover(invite)).json.repos).toEqual([REPO]);
    pool.owner.settings('[forges."gitea.example.test"]\nkind = "gitea"\n');
    expect((await pool.owner.drover(invite)).json.repos).toEqual(["gitea.example.test/acme/app"]);

    const outsider = await pool.member(TESTS, { repos: ["github.com/acme/app"] });
    expect((await outsider.drover(["pool", "status"])).output).toContain(`key is not for this repository, ${REPO},`);
    expect((await outsider.drover(["doctor"])).output).toMatch(/pool .*0 workers for github.com\/acme\/app/);
  },
);
