import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Repository } from "./repository.ts";
import { Storage } from "./storage.ts";

/** Everything the stand-in knows. Tests may read and change it directly. */
export class State {
  root = mkdtempSync(join(tmpdir(), "drover-github-"));
  /** Where the web pages would be. */
  origin = "";
  storage = new Storage();
  users = [];
  repositories = [];
  // Real ids no longer fit in 32 bits.
  #lastId = 2 ** 32;

  nextId() {
    return ++this.#lastId;
  }

  /** The user of that name, made on first use. A login has the same token on every stand-in. */
  user(login) {
    const known = this.users.find((user) => user.login === login);
    if (known) return known;
    const quota = { limit: 5000, used: 0, reset: Math.floor(Date.now() / 1000) + 3600 };
    const token = `made-up-token-of-${login}`;
    const scopes = "delete_repo, repo, workflow";
    this.users.push({ id: this.nextId(), login, type: "User", token, scopes, quota, graphqlQuota: { ...quota } });
    return this.users.at(-1);
  }

  /** An app's account, which is not the user of the same name. */
  bot(name) {
    return Object.assign(this.user(`${name}[bot]`), { type: "Bot", scopes: undefined });
  }

  userWithToken(token) {
    return this.users.find((user) => user.token === token);
  }

  async createRepository(owner, name, admin, hash = "sha1") {
    const repository = new Repository(this, owner, name);
    repository.roles.set(admin.login, "admin");
    const flags = [`--initial-branch=${repository.defaultBranch}`, `--object-format=${hash}`];
    await repository.git("init", "--bare", "--template=", ...flags);
    this.repositories.push(repository);
    return repository;
  }

  async fork(parent, user) {
    const fork = await this.createRepository(user.login, parent.name, user);
    Object.assign(fork, { parent, private: parent.private });
    rmSync(join(fork.dir, "objects"), { recursive: true });
    symlinkSync(join(parent.dir, "objects"), join(fork.dir, "objects"));
    await fork.git("fetch", "--quiet", parent.dir, "refs/heads/*:refs/heads/*");
    return fork;
  }

  get pulls() {
    return this.repositories.flatMap((repo) => repo.pulls);
  }

  /** Finds a repository by its name, in any case, or by a name it once had. */
  repository(fullName) {
    const same = (name) => name.toLowerCase() === fullName.toLowerCase();
    const { repositories } = this;
    return repositories.find((repo) => same(repo.fullName)) ?? repositories.find((repo) => repo.formerNames.some(same));
  }

  remove() {
    this.storage.stop();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
