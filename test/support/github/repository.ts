import { join } from "node:path";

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
  /** A private repository on the free plan has no rulesets. */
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

  constructor(root, id, owner, name) {
    Object.assign(this, { id, owner, name, dir: join(root, `${id}.git`) });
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

  commitOf(ref) {
    return this.git("rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);
  }
}
