import { expect, test } from "bun:test";
import { secret } from "../src/config/secrets.ts";
import { findLogin } from "../src/forge/login.ts";
import { forgeTokenVariables } from "../src/forge/traits.ts";
import { failureOf, withEnv } from "./support/connected.ts";
import { World, writeFiles } from "./support/world.ts";

function tokenFor(world, kind, host, env = {}) {
  return withEnv({ ...world.env, ...env }, async () => (await findLogin({ kind, host })).token);
}

const everyToken = Object.fromEntries(forgeTokenVariables({}).map((name) => [name, `from-${name}`]));

test.each([
  ["github", "github.com", "GH_TOKEN", "GITHUB_TOKEN"],
  ["github", "acme.ghe.com", "GH_TOKEN", "GITHUB_TOKEN"],
  ["github", "github.example.com", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
  ["gitea", "git.example.com", "GITEA_TOKEN", undefined],
])("%s at %s takes %s, and never another host's variable", async (kind, host, first, second) => {
  using world = new World();
  const env = { ...everyToken };
  for (const name of [first, second].filter(Boolean)) {
    expect(await tokenFor(world, kind, host, env)).toBe(`from-${name}`);
    env[name] = "";
  }
  const { failure, message } = await failureOf(tokenFor(world, kind, host, env));
  expect(failure).toBe("no-login");
  expect(message).toContain(host);
  expect(message).toContain(first);
});

test("gh is asked about this host only, and never about Gitea", async () => {
  using world = new World();
  world.program("gh", '#!/bin/sh\n[ "$*" = "auth token --hostname code.example.com" ] && echo from-gh\n');
  expect(await tokenFor(world, "github", "code.example.com")).toBe("from-gh");
  expect((await failureOf(tokenFor(world, "github", "github.com"))).message).toContain(
    "gh auth login --hostname github.com",
  );
  expect((await failureOf(tokenFor(world, "gitea", "code.example.com"))).failure).toBe("no-login");
});

test("with no gh installed there is no login", async () => {
  using world = new World();
  expect((await failureOf(tokenFor(world, "github", "github.com", { PATH: world.home }))).failure).toBe("no-login");
});

test("a token that cannot be a header is rejected without being shown", async () => {
  using world = new World();
  const { failure, message } = await failureOf(tokenFor(world, "gitea", "example.com", { GITEA_TOKEN: "half\nrest" }));
  expect(failure).toBe("no-login");
  expect(message).not.toContain("half");
});

test("the secrets file takes a BOM, CRLF, quotes and export, and yields to the environment", async () => {
  using world = new World();
  const text = "\ufeffGITEA_TOKEN=plain\r\n# a comment\r\nexport GH_TOKEN=\"a#b\"\r\nOTHER='c d' # why\r\n";
  writeFiles(world.env.XDG_CONFIG_HOME, { "drover/env": text });
  await withEnv(world.env, () => {
    expect(["GITEA_TOKEN", "GH_TOKEN", "OTHER", "UNSET"].map((name) => secret(name))).toEqual([
      "plain",
      "a#b",
      "c d",
      undefined,
    ]);
    expect(process.env.GITEA_TOKEN).toBeUndefined();
  });
  expect(await tokenFor(world, "github", "github.com")).toBe("a#b");
  expect(await tokenFor(world, "github", "github.com", { GITHUB_TOKEN: "exported" })).toBe("exported");
});
