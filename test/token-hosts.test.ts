import { expect, test } from "bun:test";
import { findLogin } from "../src/forge/login.ts";
import { loginEnvironment } from "../src/repo/git-login.ts";
import { failureOf, withEnv } from "./support/connected.ts";
import { hostRepo } from "./support/forges.ts";
import { World } from "./support/world.ts";

const entry = (host, kind, more = "") => `[forges."${host}"]\nkind = "${kind}"\n${more}\n`;
const VARIABLES = { GITEA_TOKEN: "shared", GH_ENTERPRISE_TOKEN: "enterprise", GH_TOKEN: "cloud", WORK: "work" };
/** Like gh, it prefers a variable to its stored login. */
const GH = `#!/bin/sh
for token in "$GH_ENTERPRISE_TOKEN" "$GH_TOKEN"; do [ -z "$token" ] || exec echo "$token"; done
[ "$4" = stored.example ] && echo stored
`;
const [a, b] = [entry("a.example", "gitea"), entry("b.example", "gitea")];
const enterprise = entry("a.example", "github");
const naming = (text, variable) => `${text}token_env = "${variable}"\n`;

test.each([
  ["the only host of its kind", a + entry("b.example", "github"), "gitea", "a.example", "shared"],
  ["one of two", a + b, "gitea", "a.example", undefined],
  ["one that names its own", naming(entry("A.example", "gitea"), "WORK") + b, "gitea", "a.example", "work"],
  ["one beside one that names its own", naming(a, "WORK") + b, "gitea", "b.example", undefined],
  ["one that names the shared variable", naming(a, "GITEA_TOKEN") + b, "gitea", "a.example", "shared"],
  ["one whose own variable is not set", naming(a, "UNSET"), "gitea", "a.example", undefined],
  ["one that has left the settings", b, "gitea", "a.example", undefined],
  ["one server with two names", `${a}${b}api = "https://a.example/api/v1"`, "gitea", "a.example", "shared"],
  ["one of two Enterprise Servers", enterprise + entry("b.example", "github"), "github", "a.example", undefined],
  ["one with a gh login", enterprise + entry("stored.example", "github"), "github", "stored.example", "stored"],
  ["one beside GH_HOST", enterprise, "github", "a.example", undefined, { GH_HOST: "b.example" }],
  ["GH_HOST alone", "", "github", "b.example", "enterprise", { GH_HOST: "b.example" }],
  ["github.com, beside Enterprise", enterprise, "github", "github.com", "cloud"],
  ["github.com, when another names GH_TOKEN", naming(enterprise, "GH_TOKEN"), "github", "github.com", undefined],
])("the token of %s, for the API and for git", async (...row) => {
  const [, settings, kind, host, expected, env] = row;
  using world = new World();
  world.settings(settings);
  world.program("gh", GH);
  const address = { kind, host, api: `https://${host}/api/v1`, owner: "alice", name: "app" };
  await withEnv({ ...world.env, ...VARIABLES, ...env }, async () => {
    if (expected) {
      expect((await findLogin(address)).token).toBe(expected);
      expect((await loginEnvironment(address)).DROVER_GIT_TOKEN).toBe(expected);
    } else {
      for (const find of [findLogin, loginEnvironment])
        expect((await failureOf(find(address))).failure).toBe("no-login");
    }
  });
});

test("a second server gets no token of the first's, and the error's setting mends it", async () => {
  using world = new World();
  const config = '[[checks]]\nname = "test"\nscript = \'test -z "$WORK"\'\n';
  const repo = await world.repo("app", { "drover.toml": config });
  using hosted = await hostRepo("github", world, repo);
  await repo.git("push", "-q", "origin", "main");
  const seen = [];
  using other = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      seen.push(request.url);
      return Response.json({}, { status: 401 });
    },
  });
  const second = entry(other.url.host, "github", `api = "${other.url.origin}/api/v3"`);
  world.program("gh", GH);

  world.settings(second + hosted.settings);
  const { output } = await repo.drover(["sweep", "--dry-run"]);
  const variable = `TOKEN_127_0_0_1_${hosted.address.host.split(":")[1]}`;
  expect(output).toContain(`Add token_env = "${variable}" under [forges."${hosted.address.host}"]`);

  world.settings(naming(second + hosted.settings, "WORK"));
  const env = { WORK: hosted.token };
  expect(await repo.drover(["check"], { env })).toMatchObject({ code: 0 });
  expect((await hosted.statuses(await repo.git("rev-parse", "HEAD"))).at(-1).state).toBe("success");
  await repo.drover(["sweep", "--dry-run"], { env });
  expect(seen).toEqual([]);
});

test("a token pasted in place of its variable's name is refused without being shown", async () => {
  using world = new World();
  world.settings(naming(a, "0123456789abcdef"));
  const { code, output } = await world.drover(["sweep", "--dry-run"]);
  expect([code, output.includes("0123456789abcdef")]).toEqual([2, false]);
  expect(output).toContain("token_env: expected the name of a variable");
});

test("a variable that a host names is a forge token, which no agent can be passed", async () => {
  using world = new World();
  world.settings(`${naming(a, "WORK")}[agent]\npass_env = ["WORK"]\n`);
  const { code, stderr } = await world.drover(["provider"], { env: { WORK: "work" } });
  expect([code, stderr]).toEqual([2, expect.stringContaining("WORK holds a token of a forge")]);
});
