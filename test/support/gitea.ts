import { chownSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findProgram } from "./programs.ts";
import { until } from "./world.ts";

export const OWNER = "acme";
const NOBODY = 65534;

// The shell's stdin closes when the test process ends, however it ends. Then Gitea and its folder go too.
// A subshell does the waiting, because the test runner may kill the shell itself.
const SUPERVISOR = `dir=$1; shift; exec 3<&0
("$@" >"$dir/web.log" 2>&1 & read -r _ <&3; kill -9 $!; wait; rm -rf "$dir") &
wait`;

function configuration(dir, port) {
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
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;
}

function freePort() {
  const listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const { port } = listener;
  listener.stop(true);
  return port;
}

async function start() {
  const dir = mkdtempSync(join(tmpdir(), "drover-gitea-"));
  const port = freePort();
  const ini = join(dir, "app.ini");
  writeFileSync(ini, configuration(dir, port));

  // Gitea refuses to run as root.
  const root = process.getuid() === 0;
  if (root) for (const path of [dir, ini]) chownSync(path, NOBODY, NOBODY);
  const asUser = root ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];
  const gitea = [...asUser, findProgram("gitea"), "--config", ini, "--work-path", dir];
  const options = { cwd: dir, env: { PATH: process.env.PATH, HOME: dir, USER: root ? "nobody" : process.env.USER } };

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

  const createUser = async (login) => {
    const account = ["--username", login, "--email", `${login}@example.com`, "--password", "made-up-password"];
    const flags = ["--must-change-password=false", "--access-token"];
    const child = Bun.spawn([...gitea, "admin", "user", "create", ...account, ...flags], {
      ...options,
      stderr: "pipe",
    });
    const output = (await Promise.all([child.stdout.text(), child.stderr.text()])).join("");
    const token = output.match(/\b[0-9a-f]{40}\b/)?.[0];
    if (!token) throw new Error(`Gitea made no token for ${login}: ${output}`);
    return token;
  };
  const tokens = new Map();
  const tokenOf = (login) => tokens.get(login) ?? tokens.set(login, createUser(login)).get(login);
  try {
    await until(answers, "Gitea", 25_000);
    await tokenOf(OWNER);
  } catch (error) {
    const log = await Bun.file(join(dir, "web.log")).text().catch(String);
    supervisor.stdin.end();
    throw new Error(`${error.message}\n${log}`);
  }
  return { host, api: `http://${host}/api/v1`, dir, tokenOf, supervisor };
}

let running;

/** This process's Gitea, started on first use. `tokenOf(login)` makes an ordinary user, once, and gives the token. */
export async function sharedGitea() {
  // The test runner kills a timed-out test's processes. Later tests should not fail for that, nor for a failed start.
  const known = await running?.catch(() => undefined);
  if (running && (!known || known.supervisor.signalCode)) running = undefined;
  running ??= start().catch((error) => {
    console.warn(`Starting Gitea again: ${error.stack}`);
    return start();
  });
  return running;
}
