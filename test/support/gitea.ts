import { chownSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "../../src/check/runner/service.ts";
import { findProgram } from "./programs.ts";
import { until } from "./world.ts";

const NOBODY = 65534;
const ADMIN = "keeper";
const PASSWORD = "made-up-password";

// The shell's stdin closes when the process that started it ends, however it ends. Then Gitea and its folder go too.
// A subshell does the waiting, because the test runner may kill the shell itself.
const SUPERVISOR = `dir=$1; shift; exec 3<&0
("$@" >"$dir/web.log" 2>&1 & read -r _ <&3; kill -9 $!; wait; rm -rf "$dir") &
wait`;

function configuration(dir, port, actions) {
  return `
APP_NAME = ${dir}
WORK_PATH = ${dir}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = ${dir}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[queue]
; The default queue, on disk, is looked at ever less often, down to every two seconds.
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = ${actions}
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;
}

async function start({ actions = false } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "drover-gitea-"));
  const port = freePort([]);
  const ini = join(dir, "app.ini");
  writeFileSync(ini, configuration(dir, port, actions));

  // Gitea refuses to run as root.
  const root = process.getuid() === 0;
  if (root) for (const path of [dir, ini]) chownSync(path, NOBODY, NOBODY);
  const asUser = root ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];
  const gitea = [...asUser, findProgram("gitea"), "--config", ini, "--work-path", dir];
  // Each push starts the program three times, as git hooks, which end too soon to gain from collecting garbage.
  const env = { PATH: process.env.PATH, HOME: dir, USER: root ? "nobody" : process.env.USER, GOGC: "800" };
  const options = { cwd: dir, env };

  const supervisor = Bun.spawn(["sh", "-c", SUPERVISOR, "sh", dir, ...gitea, "web"], {
    ...options,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  supervisor.unref();
  const host = `127.0.0.1:${port}`;
  // Another test's server may take the port before Gitea does, so the answer must name this one.
  const answers = async () => {
    const response = await fetch(`http://${host}/api/healthz`).catch(() => undefined);
    if (response && !(await response.text()).includes(dir)) throw new Error(`Something else answers at ${host}.`);
    return response?.ok;
  };

  try {
    await until(answers, "Gitea", 60_000);
    const account = ["--username", ADMIN, "--email", `${ADMIN}@example.com`, "--password", PASSWORD];
    const flags = ["--admin", "--must-change-password=false"];
    await Bun.$`${gitea} admin user create ${account} ${flags}`.cwd(dir).env(env).quiet();
  } catch (error) {
    const log = await Bun.file(join(dir, "web.log")).text().catch(String);
    supervisor.stdin.end();
    throw new Error(`${error.message}\n${error.stderr ?? ""}${log}`);
  }
  return { host, api: `http://${host}/api/v1`, dir, supervisor };
}

async function createUser(api, login) {
  async function post(as, path, body) {
    const headers = { authorization: `Basic ${btoa(`${as}:${PASSWORD}`)}`, "content-type": "application/json" };
    const response = await fetch(api + path, { method: "POST", headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`Gitea made no user ${login}: ${response.status} ${await response.text()}`);
    return response.json();
  }
  const account = { username: login, email: `${login}@example.com`, password: PASSWORD, must_change_password: false };
  await post(ADMIN, "/admin/users", account);
  return (await post(login, `/users/${login}/tokens`, { name: "tests", scopes: ["all"] })).sha1;
}

/** Another token of a user that `giteaAccount` made. */
export async function tokenWith({ api, owner }, scopes) {
  const headers = { authorization: `Basic ${btoa(`${owner}:${PASSWORD}`)}`, "content-type": "application/json" };
  const body = JSON.stringify({ name: crypto.randomUUID(), scopes });
  const response = await fetch(`${api}/users/${owner}/tokens`, { method: "POST", headers, body });
  if (!response.ok) throw new Error(`Gitea made no token: ${response.status} ${await response.text()}`);
  return (await response.json()).sha1;
}

/** A Gitea of this process's. Its `account` makes each user on first use. */
async function ownGitea(options) {
  const { supervisor, ...server } = await start(options).catch((error) => {
    console.warn(`Starting Gitea again: ${error.stack}`);
    return start(options);
  });
  const tokens = new Map();
  return {
    async account(login) {
      if (!tokens.has(login)) tokens.set(login, createUser(server.api, login));
      return { ...server, token: await tokens.get(login) };
    },
    [Symbol.dispose]: () => supervisor.stdin.end(),
  };
}

/** Apart from the shared one, where other tests' workflows would wait for a runner. Use with `using`. */
export const giteaWithActions = () => ownGitea({ actions: true });

let running;

async function ownAccount(login) {
  running ??= ownGitea();
  return (await running).account(login);
}

/** Serves `giteaAccount` to the processes that have `socket` in DROVER_TEST_GITEA_SOCKET. Use with `using`. */
export function shareGitea(socket) {
  return Bun.serve({
    unix: socket,
    async fetch(request, server) {
      server.timeout(request, 0);
      return Response.json(await ownAccount(await request.text()));
    },
    error: (error) => new Response(error.message, { status: 500 }),
  });
}

/** An ordinary user's `token` on the run's one Gitea, with that server's `host`, `api` and `dir`. */
export async function giteaAccount(login) {
  const socket = process.env.DROVER_TEST_GITEA_SOCKET;
  if (!socket) return ownAccount(login);
  const response = await fetch("http://localhost", { unix: socket, method: "POST", body: login });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
