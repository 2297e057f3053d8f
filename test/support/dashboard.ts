import { Database } from "bun:sqlite";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { findProgram } from "./programs.ts";
import { projectRoot, until, writeFiles } from "./world.ts";

/** Starts `drover dashboard`. Use with `await using`. */
export async function startDashboard(world) {
  const child = Bun.spawn([join(projectRoot, "bin/drover"), "dashboard", "--no-open"], {
    env: world.env,
    cwd: world.root,
    stdout: "pipe",
  });
  const { value } = await child.stdout.getReader().read();
  const url = new URL(/http\S+/.exec(Buffer.from(value).toString())[0]);
  const token = url.searchParams.get("token");
  let browser;
  return {
    url,
    token,
    api: (path, init = {}) =>
      fetch(`${url.origin}/api/${path}`, { ...init, headers: { authorization: `Bearer ${token}`, ...init.headers } }),
    /** A page in real Chromium. Its `problems` are script errors, policy violations and requests to anywhere else. */
    async page(options = {}) {
      const quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--disable-gpu",
      ];
      browser ??= await chromium.launch({
        executablePath: findProgram("chromium"),
        args: [...quiet, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
      });
      const page = await browser.newPage({ viewport: { width: 1440, height: 800 }, ...options });
      const problems = [];
      page.on("pageerror", (error) => problems.push(error.message));
      page.on("console", (message) => /Content Security/.test(message.text()) && problems.push(message.text()));
      page.on("request", (request) => request.url().startsWith(url.origin) || problems.push(request.url()));
      await page.goto(url.href);
      return Object.assign(page, { problems });
    },
    async [Symbol.asyncDispose]() {
      await browser?.close();
      child.kill();
      await child.exited;
    },
  };
}

/** Asks as a page would, until the dashboard has tried the forge once more. Gives the board. */
export function untilRefreshed({ api }) {
  const start = Date.now();
  return until(async () => {
    await api("refresh", { method: "POST" });
    const board = await (await api("board")).json();
    return board.forges[0]?.triedAt >= start && board;
  }, "a refresh");
}

export async function openStore(world) {
  await world.drover(["inbox"]);
  const db = new Database(join(world.env.XDG_STATE_HOME, "drover/drover.db"));
  db.run("PRAGMA busy_timeout = 5000");
  return db;
}

/** Stores what a sweep would have seen of a pull request. */
export function storeView(db, { name = "app", number, ...fields }) {
  const view = {
    ...{
      repo: `example.test/acme/${name}`,
      address: { kind: "gitea", host: "example.test", api: "http://127.0.0.1:1", owner: "acme", name },
      number,
    },
    ...{
      url: `https://example.test/acme/${name}/pull/${number}`,
      title: `Change ${number}`,
      sha: "a".repeat(40),
      lookedAt: Date.now(),
    },
    ...{
      draft: false,
      state: "green",
      reason: "it is green",
      needs: [],
      checks: "passed",
      review: null,
      conflicting: false,
    },
    ...fields,
  };
  db.run("INSERT OR REPLACE INTO pulls VALUES (?, ?, ?, ?)", [view.repo, number, JSON.stringify(view), Date.now()]);
}

/** Stores a run on the commit of `storeView`, with its checks' `logs`. A `result` of null leaves it unfinished. */
export function storeRun(world, db, { id, kind = "check", sha = "a".repeat(40), result = {}, logs = {} }) {
  const row = [id, kind, sha, Date.now(), result && JSON.stringify(result)];
  db.run("INSERT INTO runs VALUES (?, ?, 'example.test/acme/app', '', ?, ?, ?)", row);
  writeFiles(join(world.env.XDG_STATE_HOME, "drover/logs/runs", id, "steps"), logs);
}
