import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { launchd } from "../src/service/units/launchd.ts";
import { systemd } from "../src/service/units/systemd.ts";
import { appendSettings, commandAgent } from "./support/agents.ts";
import { MENDS, openedPull } from "./support/babysit.ts";
import { hostRepo } from "./support/forges.ts";
import { standInManagers, unitPath } from "./support/service.ts";
import { projectRoot, until, World, writeFiles } from "./support/world.ts";

const SECRET = "q8Zr2LmX0vTt5Yw1-made-up";
const REFUSAL = "The service runs no agent";

const store = (world, text) => writeFiles(world.env.XDG_CONFIG_HOME, { "drover/env": text });

/** Installs from a shell with these variables. `start` runs drover with the unit's environment and no other. */
async function install(world, shell) {
  standInManagers(world);
  const { code, stdout } = await world.drover(["service", "install"], { env: shell });
  expect(code).toBe(0);
  const text = readFileSync(unitPath(world), "utf8");
  const { env } = (process.platform === "darwin" ? launchd() : systemd()).parse(text);
  const nothingElse = Object.fromEntries(Object.keys(world.env).map((name) => [name, undefined]));
  const start = (...args) =>
    world.start([join(projectRoot, "bin/drover"), ...args], { env: { ...nothingElse, ...env } });
  const refusals = async () => (await start("service", "needs").done).json.filter((need) => need.includes(REFUSAL));
  return { said: stdout, text, env, start, refusals };
}

test("the unit has what chooses an account, region, proxy, certificates or host, and no secret", async () => {
  using world = new World();
  const choices = {
    CLAUDE_CODE_USE_VERTEX: "1",
    CLOUD_ML_REGION: "europe-west1",
    AWS_PROFILE: "work",
    GH_HOST: "github.acme.example",
    ALL_PROXY: "socks5://127.0.0.1:1080",
    AWS_CA_BUNDLE: world.path("home/.gitconfig"),
  };
  const unused = { AWS_SECRET_ACCESS_KEY: SECRET, PGPASSWORD: SECRET, ANTHROPIC_API_KEY: SECRET };
  // Without its key, this address would get the user's own login.
  const { env, text, said, refusals } = await install(world, {
    ...choices,
    ...unused,
    ANTHROPIC_BASE_URL: "http://127.0.0.1:1",
  });
  expect(env).toMatchObject(choices);
  for (const word of [SECRET, "PGPASSWORD", "ANTHROPIC_BASE_URL"]) expect(text).not.toContain(word);
  expect([said.includes(REFUSAL), await refusals()]).toEqual([false, []]);
});

test.each([
  ["CLAUDE_CODE_OAUTH_TOKEN", {}],
  ["AWS_SECRET_ACCESS_KEY", { CLAUDE_CODE_USE_BEDROCK: "1" }],
  ["DEEPSEEK_API_KEY", { CI_REVIEW_PROVIDER: "deepseek" }],
])("with another %s than the shell's, the service refuses until the secrets file changes", async (name, shell) => {
  using world = new World();
  store(world, `${name}=a-personal-one\n`);
  const { said, text, refusals } = await install(world, { ...shell, [name]: SECRET });
  expect(said).toContain(`Put that shell's ${name} in`);
  for (const value of [SECRET, "a-personal-one"]) expect(text + said).not.toContain(value);
  expect(await refusals()).toEqual([expect.stringContaining(name)]);
  store(world, `${name}=${SECRET}\n`);
  expect(await refusals()).toEqual([]);
});

test("a provider's key does not go to its usual address when the shell sent it to another", async () => {
  using world = new World();
  store(world, `ANTHROPIC_API_KEY=${SECRET}\n`);
  const gateway = "http://127.0.0.1:1";
  const shell = { CI_REVIEW_PROVIDER: "anthropic", ANTHROPIC_API_KEY: SECRET, ANTHROPIC_BASE_URL: gateway };
  const { said, refusals } = await install(world, { ...shell, CLAUDE_CODE_OAUTH_TOKEN: "not-used-with-a-provider" });
  expect(said).toContain("Set base_url under [providers.anthropic]");
  expect(await refusals()).toHaveLength(1);
  world.settings(`[providers.anthropic]\nbase_url = "${gateway}"\n`);
  expect(await refusals()).toEqual([]);
});

test.each([
  ["another account", "personal", 1],
  ["the same account", "acme", 0],
])("gh's login for %s in place of the shell's token", async (_, login, refused) => {
  using world = new World();
  using hosted = await hostRepo("github", world, await world.repo());
  const { state } = hosted.server;
  const token = "made-up-token-that-gh-keeps";
  state.users.push({ ...state.user(login), token });
  world.program("gh", `#!/bin/sh\n[ "$4" = ${hosted.address.host} ] && echo ${token}\n`);
  const { said, refusals } = await install(world, {});
  expect([Number(said.includes(REFUSAL)), (await refusals()).length]).toEqual([refused, refused]);
});

test("the running service repairs nothing without the login, says why, and goes on once it has it", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { change: { "app.txt": "bug\n" }, script: null });
  const agent = commandAgent(world, MENDS, { settings: 'pass_env = ["GATEWAY_KEY"]' });
  appendSettings(world, '[repos."acme/app"]\nlocal = true\nsandbox = false\n');
  const forgeLogin = `GH_ENTERPRISE_TOKEN=${pull.hosted.token}\n`;
  store(world, forgeLogin);
  const { start } = await install(world, { GATEWAY_KEY: SECRET });

  const { child, done } = start("service", "run", "--all-hours");
  using _service = { [Symbol.dispose]: () => child.kill("SIGKILL") };
  const log = () =>
    Bun.file(join(world.env.XDG_STATE_HOME, "drover/service/service.log"))
      .text()
      .catch(() => "");
  await until(async () => (await log()).includes(`acme/app#1: ${REFUSAL}`), "the refusal");
  const { problems } = (await world.drover(["service", "status", "--json"])).json;
  expect(problems.filter((problem) => problem.includes("GATEWAY_KEY"))).toHaveLength(1);
  child.kill("SIGTERM");
  await done;
  expect(agent.calls()).toEqual([]);

  store(world, `${forgeLogin}GATEWAY_KEY=${SECRET}\n`);
  await start("sweep").done;
  expect([await pull.show("app.txt"), agent.calls()[0].env.GATEWAY_KEY]).toEqual(["mended", SECRET]);
}, 30_000);

test("the service reaches its forge through a proxy whose login is in the secrets file", async () => {
  using world = new World();
  const logins = [];
  using proxy = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      logins.push(request.headers.get("proxy-authorization"));
      return Response.json({}, { status: 401 });
    },
  });
  using _hosted = await hostRepo("github", world, await world.repo());
  const HTTP_PROXY = `http://bob:${SECRET}@${proxy.url.host}`;
  store(world, `HTTP_PROXY=${HTTP_PROXY}\nGH_ENTERPRISE_TOKEN=${world.env.GH_ENTERPRISE_TOKEN}\n`);
  const { start, text } = await install(world, { HTTP_PROXY });
  expect(text).not.toContain(SECRET);
  const { child } = start("service", "run", "--all-hours");
  using _service = { [Symbol.dispose]: () => child.kill("SIGKILL") };
  expect(await until(() => logins[0], "a request")).toBe(`Basic ${btoa(`bob:${SECRET}`)}`);
});

test("a unit that knows nothing of a login works on, and status in that shell says what it lacks", async () => {
  using world = new World();
  const { refusals } = await install(world, {});
  expect(await refusals()).toEqual([]);
  const env = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_PROFILE: "work", GH_HOST: "github.acme.example" };
  const lacks = async () => (await world.drover(["service", "status"], { env })).stdout.match(/This shell sets.*/)?.[0];
  for (const name of Object.keys(env)) expect(await lacks()).toContain(name);
  await install(world, env);
  expect(await lacks()).toBeUndefined();
});

test("install and status name a granted variable that the service would lack", async () => {
  using world = new World();
  world.settings('[repos."acme/app"]\ngrant_env = ["LICENCE", "KEPT", "AWS_REGION"]\nregistry_login = true\n');
  store(world, "KEPT=kept\n");
  const env = { LICENCE: SECRET, NPM_TOKEN: SECRET, AWS_REGION: "eu-central-1" };
  const { said, text } = await install(world, env);
  expect(said.match(/\w+(?= is set only in this shell)/g)).toEqual(["LICENCE", "NPM_TOKEN"]);
  expect(text).not.toContain(SECRET);
  const { stdout } = await world.drover(["service", "status"], { env });
  expect(stdout.match(/\w+(?=, which is granted to acme\/app)/g)).toEqual(["LICENCE"]);
});
