import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { now } from "./clock.ts";
import { advanceQueue } from "./queue.ts";

const ROLES = ["read", "write", "admin"];

/** Keeps the developer's own git settings away from the server's side. */
export const SERVER_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_GLOBAL: join(import.meta.dir, "gitconfig"),
};

/** A hosted repository: a real bare one, and what GitHub keeps beside it. */
export class Repository {
  defaultBranch = "main";
  private = true;
  /** A private repository on the free plan has no rulesets and no drafts. */
  plan = "pro";
  /** Each login's role. */
  roles = new Map();
  /** Oldest first. */
  statuses = [];
  rulesets = [];
  formerNames = [];
  /** Oldest first. */
  pulls = [];
  /** The repository that this is a fork of. */
  parent = undefined;
  issues = [];
  /** Classic protection by branch, as `{ contexts, upToDate, approvals, resolvedThreads }`. */
  protections = new Map();
  methods = ["merge", "squash", "rebase"];
  /** Workflow runs, oldest first. */
  runs = [];
  reruns = [];
  /** The scripted CI, and the commits that it has been started on. */
  ci = undefined;
  tested = new Set();
  /** The merge queue, front first, and every commit that it has built. */
  queue = [];
  groupCommits = new Set();
  merges = [];
  /** Is told of each merge as it happens, with the pull request and `{ head, sha }`. */
  onMerge = undefined;
  /** What was pushed to its branches, as `{ id, ref, before, after, type, user, at }`, oldest first. */
  activity = [];
  /** While set, every push is refused with it. */
  pushRefusal = undefined;
  /** Whether two commits conflict, by `<base> <head>`. */
  conflicts = new Map();
  createdAt = now();
  #state;
  #lastNumber = 0;
  #names = new Map();
  #commits = new Set();
  #turn = Promise.resolve();

  constructor(state, owner, name) {
    const id = state.nextId();
    this.#state = state;
    Object.assign(this, { id, owner, name, dir: join(state.root, `${id}.git`) });
  }

  nextId() {
    return this.#state.nextId();
  }

  /** Issues and pull requests share their numbers. */
  nextNumber() {
    return ++this.#lastNumber;
  }

  /** Makes one change at a time, and lets the merge queue catch up after each. */
  changed(change = () => {}) {
    const done = this.#turn.then(async () => {
      const result = await change();
      await advanceQueue(this);
      return result;
    });
    this.#turn = done.catch(() => {});
    return done;
  }

  get url() {
    return `${this.#state.origin}/${this.fullName}`;
  }

  get fullName() {
    return `${this.owner}/${this.name}`;
  }

  /** The repository whose objects this one and all its forks share. */
  get network() {
    return this.parent?.network ?? this;
  }

  roleOf(user) {
    return this.roles.get(user?.login) ?? (this.private ? undefined : "read");
  }

  allows(user, role) {
    return ROLES.indexOf(this.roleOf(user)) >= ROLES.indexOf(role);
  }

  rename(name) {
    this.formerNames.push(this.fullName);
    this.name = name;
  }

  /** The output, or undefined when git fails. */
  async git(...args) {
    const child = Bun.spawn(["git", `--git-dir=${this.dir}`, ...args], { env: SERVER_ENV, stderr: "ignore" });
    const [output, code] = await Promise.all([child.stdout.text(), child.exited]);
    return code === 0 ? output.trim() : undefined;
  }

  /** Starts no process for a loose ref, so that a benchmark does not measure the stand-in. */
  async tip(branch) {
    const file = join(this.dir, "refs/heads", branch);
    if (existsSync(file) && statSync(file).isFile()) return readFileSync(file, "utf8").trim();
    return this.commitOf(`refs/heads/${branch}`);
  }

  /** The names at the top of a commit's tree. */
  async namesAt(sha) {
    if (!this.#names.has(sha)) this.#names.set(sha, this.git("ls-tree", "--name-only", sha));
    return (await this.#names.get(sha)).split("\n");
  }

  /** A commit that was found once needs no process again: nothing is ever pruned here. */
  async commitOf(ref) {
    if (this.#commits.has(ref)) return ref;
    const sha = await this.git("rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);
    if (sha) this.#commits.add(sha);
    return sha;
  }
}
