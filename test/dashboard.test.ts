import { expect, test } from "bun:test";
import { openedPull } from "./support/babysit.ts";
import { startDashboard } from "./support/dashboard.ts";
import { testWith } from "./support/programs.ts";
import { projectRoot, until, World } from "./support/world.ts";

test("without the token, or under a foreign host or origin, every request is refused", async () => {
  using world = new World();
  await using dashboard = await startDashboard(world);
  const { url, token } = dashboard;
  const routes = [
    "/",
    "/app.js",
    "/app.css",
    "/icon.svg",
    "/api/board",
    "/api/stats",
    "/api/detail",
    "/api/diff",
    "/api/pushes",
    "/api/log",
    "/api/log/whole",
    "/api/do",
    "/other",
  ];
  const ways = [
    ["", {}],
    ["?token=wrong", {}],
    ["?ticket=", {}],
    [url.search, { host: `evil.test:${url.port}` }],
    [url.search, { origin: "http://evil.test" }],
  ];
  for (const route of routes) {
    for (const [query, headers] of ways) {
      const response = await fetch(url.origin + route + query, {
        headers,
        method: route === "/api/do" ? "POST" : "GET",
      });
      expect([401, 403]).toContain(response.status);
      expect(await response.text()).not.toContain(token);
    }
  }
  expect((await fetch(url)).headers.get("content-security-policy")).toStartWith(
    "default-src 'none'; script-src 'self'",
  );
  expect((await dashboard.api("do", { method: "POST", body: "{" })).status).toBe(409);
  expect((await dashboard.api("log?run=..&name=../drover.db")).status).toBe(409);
});

test("the browser is opened with a ticket that works once, not with the token", async () => {
  using world = new World();
  world.program("xdg-open", `#!/bin/sh\necho "$1" > ${world.path("opened")}\n`);
  world.program("open", `#!/bin/sh\necho "$1" > ${world.path("opened")}\n`);
  const run = world.start([`${projectRoot}/bin/drover`, "dashboard"]);
  const address = await until(() =>
    Bun.file(world.path("opened"))
      .text()
      .catch(() => ""),
  );
  const [first, second] = [await fetch(address.trim()), await fetch(address.trim())];
  run.child.kill();
  const { code, stdout } = await run.done;
  expect([first.status, second.status, code, address.includes("token")]).toEqual([200, 401, 0, false]);
  expect(stdout).toContain(first.url);
});

testWith("bwrap")("a held reply is sent, and a pull request merged, through the page's API", async () => {
  using world = new World();
  const script = `({ input }) => ({ summary: "", threads: input.threads.map(({ id }) => ({ id, decision: "disagree", reply: "No" })) })`;
  using pull = await openedPull("github", world, { script });
  const { hosted, number, sha } = pull;
  await hosted.comment(number, "Why?", { as: await hosted.person("colleague", "write") });
  await pull.babysit();
  await using dashboard = await startDashboard(world);
  const act = (request) => dashboard.api("do", { method: "POST", body: JSON.stringify(request) });
  const [{ key }] = (await (await dashboard.api("board")).json()).cards;

  await act({ do: "inbox", id: (await pull.inbox())[0].id, verb: "send", text: "Because" });
  expect((await hosted.comments(number))[1].body).toEndWith("Because");
  expect((await act({ do: "merge", key, sha: await hosted.tip("main") })).status).toBe(409);
  expect((await act({ do: "merge", key, sha, since: sha })).status).toBe(409);
  await act({ do: "merge", key, sha });
  expect(await until(() => hosted.merges[0])).toMatchObject({ head: sha });
});
