// Runs CI's commands for the baselines. It shares no code with drover's engine, whose verdicts it is the judge of.
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { type World, writeFiles } from "../../test/support/world.ts";
import { copySettings, downloadCaches } from "./machine.ts";

type Variables = Record<string, string>;

/** As `drover init --json` gives them. */
export interface Step {
  name: string;
  id?: string;
  argv: string[];
  cwd: string;
  env: Variables;
  install: boolean;
}

export interface Job {
  name: string;
  needs: string[];
  steps: Step[];
  /** From the config, for the version of pnpm or Yarn that the workflow asks for. */
  tools?: Variables;
}

export interface Attempt {
  ms: number;
  /** What failed first, with the end of its output. Without it, the commit passed. */
  failure?: string;
}

/** What the jobs of one commit have in common. */
export interface Run {
  sha: string;
  base: string;
  shared: string;
  outputs: Variables;
}

export const lastLines = (text: string) => text.trimEnd().split("\n").slice(-30).join("\n");

export function emptied(folder: string): string {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** Reads `NAME=value` and `NAME<<END` entries, as a step writes them to `$GITHUB_ENV` and `$GITHUB_OUTPUT`. */
export function assignmentsIn(text: string): Variables {
  const entries = text.matchAll(/^([^=<\n]+)(?:=(.*)|<<(.+)\n(?:([\s\S]*?)\n)??\3)$/gm);
  return Object.fromEntries(Array.from(entries, ([, name, line, , block]) => [name, line ?? block ?? ""]));
}

/** Calls `run` for each job after those that it needs, unless one of them failed, and adds up the times. */
export async function inOrder(jobs: Job[], run: (job: Job) => Promise<Attempt>): Promise<Attempt> {
  const attempts = new Map<string, Attempt>();
  while (attempts.size < jobs.length) {
    const job = jobs.find(({ name, needs }) => !attempts.has(name) && needs.every((need) => attempts.has(need)));
    if (!job) throw new Error("CI's jobs need one that does not exist, or each other.");
    const failure = job.needs.map((need) => attempts.get(need)?.failure).find(Boolean);
    attempts.set(job.name, failure ? { ms: 0, failure } : await run(job));
  }
  const all = [...attempts.values()];
  return { ms: all.reduce((sum, { ms }) => sum + ms, 0), failure: all.find(({ failure }) => failure)?.failure };
}

/** A home and a prefix for global installs, in `folder`, beside the checkout at `worktree`. */
export class Runner {
  constructor(
    private readonly world: World,
    private readonly folder: string,
    private readonly worktree: string,
    private readonly tmp: string,
  ) {
    for (const path of [this.path("home"), this.path("prefix/bin"), this.path("prefix/lib"), this.path("cache"), tmp]) {
      mkdirSync(path, { recursive: true });
    }
  }

  private path(name: string): string {
    return join(this.folder, name);
  }

  /** Stands in for the actions that set up pnpm and Yarn. A pin in `package.json` is corepack's to read. */
  private supplyManagers({ tools = {} }: Job): string[] {
    // `corepack enable` writes beside the corepack that it finds, which must not be the machine's folder.
    const corepack = Bun.which("corepack", { PATH: this.world.env.PATH });
    const beside = emptied(this.path("corepack"));
    if (corepack) symlinkSync(corepack, join(beside, "corepack"));
    const bin = emptied(this.path("managers"));
    for (const name of ["pnpm", "yarn"]) {
      if (Bun.which(name, { PATH: this.world.env.PATH })) continue;
      const wanted = /^[\d^~>=]/.test(tools[name] ?? "") ? `${name}@${tools[name]}` : name;
      writeFiles(bin, { [name]: `#!/bin/sh\nexec corepack ${Bun.$.escape(wanted)} "$@"\n` });
    }
    return [beside, bin];
  }

  private environment(job: Job, sha: string): Variables {
    const prefix = this.path("prefix");
    return {
      ...this.world.env,
      ...downloadCaches(this.world),
      HOME: this.path("home"),
      XDG_CONFIG_HOME: this.path("home/.config"),
      XDG_STATE_HOME: this.path("home/.local/state"),
      TMPDIR: this.tmp,
      PATH: [join(prefix, "bin"), ...this.supplyManagers(job), this.world.env.PATH].join(":"),
      npm_config_prefix: prefix,
      GEM_HOME: prefix,
      GOBIN: join(prefix, "bin"),
      CARGO_INSTALL_ROOT: prefix,
      PYTHONUSERBASE: prefix,
      PIP_REQUIRE_VIRTUALENV: "true",
      CI: "true",
      GITHUB_WORKSPACE: this.worktree,
      GITHUB_SHA: sha,
      GITHUB_EVENT_NAME: "pull_request",
      GITHUB_ENV: this.path("env"),
      GITHUB_OUTPUT: this.path("output"),
      GITHUB_PATH: this.path("path"),
      GITHUB_STEP_SUMMARY: this.path("summary"),
      RUNNER_OS: process.platform === "darwin" ? "macOS" : "Linux",
      RUNNER_ARCH: process.arch.toUpperCase(),
      RUNNER_TEMP: emptied(this.path("temp")),
      RUNNER_WORKSPACE: resolve(this.worktree, ".."),
      RUNNER_TOOL_CACHE: this.path("cache"),
    };
  }

  private fill(text: string, { sha, base, shared, outputs }: Run, env: Variables): string {
    const folders = Object.fromEntries(["cache", "temp", "home", "prefix"].map((name) => [name, this.path(name)]));
    const values = { ...folders, worktree: this.worktree, sha, base, shared };
    return text.replace(/\$\{\{\s*(\S+?)\s*\}\}/g, (written, name: string) => {
      if (name.startsWith("ports.")) throw new Error("The baselines cannot start a job's services.");
      if (name.startsWith("outputs.")) return outputs[name] ?? "";
      if (name.startsWith("env.")) return env[name.slice(4)] ?? "";
      return Object.hasOwn(values, name) ? values[name] : written;
    });
  }

  /** Takes what a step wrote to one of the runner's files. */
  private take(file: string): string {
    const text = existsSync(this.path(file)) ? readFileSync(this.path(file), "utf8") : "";
    writeFiles(this.folder, { [file]: "" });
    return text;
  }

  /** Runs the job's steps up to the first that fails, and counts those that passed. Only the commands are timed. */
  async run(job: Job, run: Run): Promise<Attempt & { passed: number }> {
    // A step that changes a setting expects to find it unchanged, also in a home that is kept.
    copySettings(this.world.home, this.path("home"));
    copyFileSync(join(this.world.home, ".gitconfig"), this.path("home/.gitconfig"));
    const env = this.environment(job, run.sha);
    let ms = 0;
    for (const [passed, step] of job.steps.entries()) {
      const own = { ...env };
      for (const [name, value] of Object.entries(step.env)) own[name] = this.fill(value, run, own);
      const argv = step.argv.map((word) => this.fill(word, run, own));
      const cwd = resolve(this.worktree, this.fill(step.cwd, run, own));

      const startedAt = performance.now();
      const { code, output } = await this.start(argv, cwd, own);
      ms += performance.now() - startedAt;

      Object.assign(env, assignmentsIn(this.take("env")));
      for (const folder of this.take("path").split("\n").filter(Boolean)) env.PATH = `${folder}:${env.PATH}`;
      for (const [name, value] of Object.entries(assignmentsIn(this.take("output")))) {
        run.outputs[`outputs.${step.id}.${name}`] = value;
      }
      if (code !== 0) {
        return { ms, passed, failure: `"${step.name}" of ${job.name} exited with ${code}\n${lastLines(output)}` };
      }
    }
    return { ms, passed: job.steps.length };
  }

  private async start(argv: string[], cwd: string, env: Variables): Promise<{ code: number; output: string }> {
    try {
      return await this.world.run(argv, { cwd, env });
    } catch (error) {
      // A later commit may have removed the program or the folder.
      return { code: 127, output: (error as Error).message };
    }
  }
}
