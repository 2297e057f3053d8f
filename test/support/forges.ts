import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { giteaAccount } from "./gitea.ts";
import { callDirectly } from "./github/api.ts";
import { GitHubServer } from "./github/server.ts";
import { testWith } from "./programs.ts";
import { progressFixtures } from "./progress.ts";
import { pullFixtures } from "./pulls.ts";
import { until } from "./world.ts";

const OWNER = "acme";

/** How each forge makes a repository, and which tests cannot run. A live run changes these. */
export const suite = { forges: { github: onGitHub, gitea: onGitea }, timeout: 60_000, unfit: undefined };

/** Calls a REST API without any of drover's code, and throws unless it succeeds. */
export async function callApi(url, token, method, body) {
  const headers = { authorization: `token ${token}`, "content-type": "application/json" };
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) });
  const text = await response.text();
  if (response.ok) return text ? JSON.parse(text) : undefined;
  throw Object.assign(new Error(`${method} ${url}: ${response.status} ${text}`), { status: response.status });
}

async function onGitHub({ name = "app", beside }, world) {
  const server = beside?.server ?? new GitHubServer();
  const admin = server.state.user(OWNER);
  const stored = await server.state.createRepository(OWNER, name, admin, world?.env.GIT_DEFAULT_HASH);
  return {
    address: { kind: "github", host: server.host, api: server.api, owner: OWNER, name },
    token: admin.token,
    tokenVariable: "GH_ENTERPRISE_TOKEN",
    server,
    stored,
    // Read from the state, so that looking adds nothing to `server.requests` and works while the server is stopped.
    history: async (sha) => stored.statuses.filter((status) => status.sha === sha),
    send: (token, method, path, body) => callDirectly(server.state, token, method, path, body),
    async admit(login, role, repository = `${OWNER}/${name}`) {
      server.state.repository(repository).roles.set(login, role);
      return { login, token: server.state.user(login).token };
    },
    bot(login) {
      const bot = server.state.bot(login);
      stored.roles.set(bot.login, "read");
      return { login: bot.login, token: bot.token };
    },
    [Symbol.dispose]: () => beside || server[Symbol.dispose](),
  };
}

/** All tests share one Gitea, so each world has a user of its own, whose sweeps find no other test's pull requests. */
async function onGitea({ name: prefix = "app" }, world) {
  const unique = () => crypto.randomUUID().slice(0, 8);
  world.giteaOwner ??= `${OWNER}-${unique()}`;
  const owner = world.giteaOwner;
  const accountOf = world.giteaAccount ?? giteaAccount;
  const { host, api, token } = await accountOf(owner);
  const tokenOf = async (login) => (await accountOf(login)).token;
  // Forks of many tests' repositories have one owner.
  const name = `${prefix}-${unique()}`;
  const call = (method, path, body) => callApi(`${api}/repos/${owner}/${name}${path}`, token, method, body);
  await callApi(`${api}/user/repos`, token, "POST", { name, private: true, default_branch: "main" });
  return {
    address: { kind: "gitea", host, api, owner, name },
    token,
    tokenVariable: "GITEA_TOKEN",
    async history(sha) {
      const all = [];
      for (let page = 1; ; page++) {
        const items = await call("GET", `/statuses/${sha}?limit=50&page=${page}&sort=highestindex`).catch((error) => {
          if (error.status !== 404) throw error;
        });
        all.push(...(items ?? []).map((item) => ({ ...item, state: item.status })));
        if (!(items?.length === 50)) return all.sort((a, b) => a.id - b.id);
      }
    },
    send: (token, method, path, body) => callApi(api + path, token, method, body),
    async admit(login, permission, repository = `${owner}/${name}`) {
      const user = { login, token: await tokenOf(login) };
      const ownersToken = await tokenOf(repository.split("/")[0]);
      await callApi(`${api}/repos/${repository}/collaborators/${login}`, ownersToken, "PUT", { permission });
      return user;
    },
    [Symbol.dispose]() {},
  };
}

/** Gives the world's user the forge's settings, its token, and a git login for every clone. */
function logIn(world, { address: { kind, host, api, owner }, token, tokenVariable }, origin) {
  const settings = `\n[forges."${host}"]\nkind = "${kind}"\napi = "${api}"\n`;
  world.env[tokenVariable] = token;
  world.forgeHosts ??= new Set();
  if (world.forgeHosts.has(host)) return settings;
  world.forgeHosts.add(host);
  const folder = join(world.env.XDG_CONFIG_HOME, "drover");
  mkdirSync(folder, { recursive: true });
  appendFileSync(join(folder, "config.toml"), settings);
  const header = `Authorization: Basic ${btoa(`${owner}:${token}`)}`;
  appendFileSync(join(world.home, ".gitconfig"), `[http "${origin}/"]\nextraHeader = ${header}\n`);
  return settings;
}

/**
 * Makes an empty repository on a forge, with the world's user as its admin, and adds it to `repo` as a remote.
 * Options: `remote` (origin), `name`, and `beside`, another hosted repository whose server to share. Use with `using`.
 */
export async function hostRepo(kind, world, repo, options = {}) {
  const { history, send, admit, ...hosted } = await suite.forges[kind](options, world);
  const { host, api, owner, name } = hosted.address;
  const { origin = `http://${host}` } = hosted;
  const url = `${origin}/${owner}/${name}.git`;
  const settings = logIn(world, hosted, origin);
  await repo.git("remote", "add", options.remote ?? "origin", url);
  const pulls = pullFixtures({ ...hosted, send, admit });
  return {
    ...hosted,
    ...pulls,
    ...progressFixtures({ ...hosted, send }, pulls),
    url,
    /** A user with the role `read` or `write`, as `{ login, token }`, which every `as` option takes. */
    person: (login, role) => admit(login, role),
    collaborator: async (role) => (await admit("colleague", role)).token,
    /** Its entry in the settings file, for a test that rewrites that file. */
    settings,
    /** Calls the REST API as the admin; `path` is below the repository's. */
    api: (method, path, body) => callApi(`${api}/repos/${owner}/${name}${path}`, hosted.token, method, body),
    /** Where the commit's newest status links to. */
    statusLink: async (sha) => (await history(sha)).at(-1)?.target_url || undefined,
    /** Every status of a commit, oldest first. */
    statuses: async (sha) =>
      (await history(sha)).map(({ state, context, description }) => ({ state, context, description })),
  };
}

/** `test` for one forge: named after it, skipped when it cannot run here, and with time for it to start. */
export function forgeTest(kind) {
  const test = kind === "gitea" ? testWith("gitea") : testWith();
  return (name, body, timeout = suite.timeout) =>
    (suite.unfit?.test(name) ? test.skip : test)(`${kind}: ${name}`, body, timeout);
}

/** Declares the same tests for both forges: `eachForge((kind, test) => { test("...", async () => {}) })`. */
export function eachForge(declare) {
  for (const kind of Object.keys(suite.forges)) declare(kind, forgeTest(kind));
}

/** For a moment after its first push returns, Gitea lacks the branch and calls the repository empty. */
export async function untilMainIsKnown(hosted) {
  if (hosted.address.kind !== "gitea") return;
  await until(() => hosted.api("GET", "/branches/main").catch(() => false));
  await until(async () => !(await hosted.api("GET", "")).empty);
}

/** Git's arguments for reaching the forge with a person's login, in place of the world's user's. */
export function loggedInAs({ url }, { login, token }) {
  const header = `http.${new URL(url).origin}/.extraHeader`;
  return ["-c", `${header}=`, "-c", `${header}=Authorization: Basic ${btoa(`${login}:${token}`)}`];
}
