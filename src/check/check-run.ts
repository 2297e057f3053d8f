import { join } from "node:path";
import type { Check, Tools } from "../config/api.ts";
import { Checkout } from "../git/checkout/checkout.ts";
import { HISTORY } from "../git/checkout/watch.ts";
import type { Commit } from "../git/clone.ts";
import { Tree } from "../git/tree.ts";
import type { JobRepo } from "../repo/repo.ts";
import type { Sandbox } from "../run/confinement.ts";
import { hasRegistryLogin } from "../run/grants.ts";
import { stepLogsIn } from "../run/logs.ts";
import { cloneName, Workspace } from "../run/workspace.ts";
import type { Memos } from "../store/memos.ts";
import type { Env } from "../system/exec.ts";
import { emptyFolder, namesIn, remove, writeText } from "../system/files.ts";
import { digest } from "../system/hash.ts";
import { onAbort } from "../system/interrupt.ts";
import { stateDir } from "../system/paths.ts";
import { endProcesses, markedProcesses, markerVariable, stepMarker } from "../system/processes.ts";
import type { Plan, PlannedCheck, PlannedJob } from "./config/plan.ts";
import { type ConfigSource, configDigest, readConfigSource, tomlOf, tomlSource } from "./config/source.ts";
import { splitPlan } from "./config/split.ts";
import { JobCheckout, jobFolderName } from "./job-checkout.ts";
import { withKeyedInstalls } from "./reuse/installs.ts";
import { Measurer } from "./reuse/measure.ts";
import type { Runner } from "./runner/client.ts";
import { confinerFor, launchRunner, type RunHandle, runnerEnvironment } from "./runner/launch.ts";
import type { Site } from "./runner/protocol.ts";
import type { Emit } from "./schedule.ts";

const SHARED_FOLDER = "+shared";

export interface CheckRunOptions {
  signal: AbortSignal;
  emit: Emit;
  memos?: Memos;
  sandbox?: Sandbox;
  /** Checks to run in place of the commit's own: another commit's, ones that are plain data, or a `drover.toml`'s. */
  config?: { from: Commit } | { checks: Check[]; tools?: Tools; split?: boolean } | { toml: string };
  /** One that the caller holds, and goes on to use. */
  workspace?: Workspace;
}

export interface LoadedConfig {
  file: string;
  /** It and all that it imports. */
  files: string[];
  plan: Plan;
  /** Of its checks as they are written, before any is split into parts. */
  writtenNames: string[];
  /** Of the config and all that it imports. */
  digest: string;
  /** The text of one that is only data. */
  toml?: string;
}

/** Everything that one run holds: a workspace, and the checkouts and the runner, each made only when something needs it. */
export class CheckRun {
  readonly tree: Tree;
  readonly measurer: Measurer;
  /** The runner's. */
  readonly env: Env;
  /** Puts a command in the sandbox, where there is one. */
  readonly confine: ((command: string[]) => string[]) | undefined;
  readonly sharedDir: string;
  private readonly workspace: Workspace;
  private readonly site: Site;
  private readonly marker: string;
  private readonly jobs = new Map<string, JobCheckout>();
  private readonly syncs = new Map<string, Promise<void>>();
  private started: Runner | undefined;
  private deletionEnded: Promise<unknown> | undefined;
  private watched: string[] | undefined;

  constructor(
    readonly repo: JobRepo,
    readonly commit: Commit,
    private readonly run: RunHandle,
    private readonly options: CheckRunOptions,
  ) {
    const use = options.sandbox?.use ?? "check";
    this.marker = markerVariable(run.id);
    this.workspace = options.workspace ?? new Workspace(repo.clone.commonDir, `${this.marker}=`, use);
    run.landmarks?.addWorkspace(this.workspace);
    this.site = {
      sha: commit.sha,
      worktree: this.workspace.path("worktree"),
      cacheDir: this.workspace.path("cache"),
      stateDir: join(stateDir(), "clones", cloneName(repo.clone.commonDir, use)),
      slot: this.workspace.number,
      logDir: stepLogsIn(run.logDir),
    };
    const { memos } = options;
    this.tree = new Tree(repo.clone.git, commit.tree, memos);
    this.measurer = new Measurer(this.tree, memos && { memos, clone: repo.clone.commonDir });
    this.env = runnerEnvironment(repo, this.workspace, options.sandbox);
    this.confine = options.sandbox && confinerFor(repo, this.workspace, options.sandbox, []);
    this.sharedDir = join(this.workspace.path("jobs"), SHARED_FOLDER);
  }

  /** Nothing until a config has been loaded into it. */
  get runner(): Runner | undefined {
    return this.started;
  }

  get runId(): string {
    return this.run.id;
  }

  /** Where a sandbox has its caches. */
  get toolsDir(): string {
    return this.workspace.path("tools");
  }

  get sandbox(): Sandbox | undefined {
    return this.options.sandbox;
  }

  /** Neither confined code nor an agent has been in its workspace. */
  get isUsersOwn(): boolean {
    return !this.options.sandbox && !this.options.workspace;
  }

  /** The sandbox then mounts the main checkout's .git read-only, where access times stand still. */
  get guardsGit(): boolean {
    return this.options.sandbox !== undefined && this.workspace.isAgents;
  }

  job(name: string): JobCheckout {
    const { clone } = this.repo;
    const job =
      this.jobs.get(name) ?? new JobCheckout(name, this.workspace, clone, this.tree, { [this.marker]: "git" });
    this.jobs.set(name, job);
    return job;
  }

  async loadConfig(toRunIt: boolean = true): Promise<LoadedConfig> {
    const { config } = this.options;
    const tree = config && "from" in config ? new Tree(this.repo.clone.git, config.from.tree) : this.tree;
    const source = await this.sourceIn(tree);
    const toml = tomlOf(source);
    const written =
      toml === undefined
        ? await this.loadCode(source, toRunIt)
        : await (await import("./config/toml.ts")).planFromToml(toml);
    const split = toRunIt ? await splitPlan(written, this.measurer) : written;
    const plan = this.sandbox && hasRegistryLogin(this.repo) ? withKeyedInstalls(split) : split;
    if (plan !== written) await this.started?.call("adopt", { plan, site: this.site }, this.options.signal);
    const files = [...new Set([...source.files.keys(), ...plan.loadedFiles])];
    const own = await configDigest(tree, source, plan.loadedFiles);
    // What another commit's config reads as it loads is not watched.
    const whole = tree === this.tree || source.selfContained ? own : digest(own, tree.treeish);
    return {
      file: source.file,
      files,
      plan,
      writtenNames: written.checks.map(({ name }) => name),
      toml,
      digest: whole,
    };
  }

  /** The runner, which a config that is only data does not need until a check has to run. */
  async runnerFor(plan: Plan): Promise<Runner> {
    await this.letDeletionEnd();
    if (this.started) return this.started;
    const runner = this.launch(plan.jobs);
    await runner.call("adopt", { plan, site: this.site }, this.options.signal);
    return runner;
  }

  /** Makes sure that these jobs' checkouts hold the commit and nothing else but what the plan keeps. */
  async ready(plan: Plan, jobs: PlannedJob[]): Promise<void> {
    const { rejectOuterModules } = await import("./machine/outer-modules.ts");
    await rejectOuterModules(this.workspace.dir, this.repo.clone, this.commit.sha);
    const wanted = new Set([SHARED_FOLDER, ...plan.jobs.map(({ name }) => jobFolderName(name))]);
    for (const folder of [this.workspace.path("jobs"), join(this.workspace.path("records"), "jobs")])
      for (const name of namesIn(folder)) if (!wanted.has(name)) remove(join(folder, name));
    const syncs = jobs.map(async ({ name, keep }) => {
      // A sync that began before the config had loaded kept what the config before it did.
      if (name === "" && !Bun.deepEquals(this.workspace.keep, keep)) {
        await this.syncs.get(name);
        this.workspace.remember({ keep });
        this.syncs.delete(name);
      }
      await this.sync(name, keep);
      this.job(name).outputs.keepOnly(plan.checks.filter(({ job }) => job === name));
      this.run.landmarks?.add(this.workspace.path("records"), this.job(name).shelves);
    });
    await Promise.all(syncs);
  }

  /** Begins to watch the whole of the main checkout, for what the config's own code opens. */
  async watchConfig(): Promise<void> {
    const { watch } = this.job("").checkout;
    this.watched = [...(await this.measurer.files()).map(({ path }) => path), HISTORY];
    await watch.cover(this.watched);
    await watch.arm(this.watched, false);
  }

  /** What has been opened since `watchConfig`, if that was called. */
  openedByConfig(): string[] | undefined {
    const opened = this.watched?.filter((path) => this.job("").checkout.watch.wasOpened(path));
    this.watched = undefined;
    return opened;
  }

  /** Whether a process that the check started is still alive. */
  hasProcessesOf({ index }: PlannedCheck): boolean {
    return markedProcesses(stepMarker(this.marker, index)).length > 0;
  }

  async close(graceMs?: number): Promise<void> {
    await Promise.allSettled(this.syncs.values());
    await this.started?.end(graceMs);
    this.run.landmarks?.leave(this.workspace);
    if (!this.options.workspace) this.workspace[Symbol.dispose]();
  }

  /** One that began before the run could take the checkout, or a folder that the sandbox has mounted, and no landmark. */
  private letDeletionEnd(): Promise<unknown> | undefined {
    this.deletionEnded ??= this.run.landmarks?.lateDeletion();
    return this.deletionEnded;
  }

  private sourceIn(tree: Tree): Promise<ConfigSource> | ConfigSource {
    const { config } = this.options;
    if (!config || "from" in config) return readConfigSource(tree, this.repo.clone);
    return tomlSource("toml" in config ? config.toml : (Bun.TOML.stringify(config) ?? ""));
  }

  private launch(jobs: Pick<PlannedJob, "name">[]): Runner {
    const { repo, workspace, site, run, options } = this;
    const folders = [this.sharedDir, ...jobs.flatMap(({ name }) => this.job(name).folders)];
    this.started = launchRunner(repo, workspace, site, run, options.sandbox, folders);
    return this.started;
  }

  private async loadCode(source: ConfigSource, toRunIt: boolean): Promise<Plan> {
    const { signal, sandbox } = this.options;
    await this.letDeletionEnd();
    const runner = this.launch([{ name: "" }]);
    // Where the last config reused nothing, the checkout may as well begin while this one loads, and unwatched.
    const expectsReuse = this.workspace.reuses;
    if (toRunIt && !expectsReuse) this.sync("", this.workspace.keep).catch(() => {});
    const root = await this.folderWith(source);
    const mayRead = toRunIt && root === this.site.worktree;
    if (mayRead && expectsReuse) await this.watchConfig();

    const request = { root, file: source.file, site: this.site };
    const plan = await runner.call("load", request, signal);
    if (!toRunIt) return plan;
    const reuses = plan.checks.some(({ inputs }) => inputs) || (sandbox !== undefined && hasRegistryLogin(this.repo));
    if (reuses !== expectsReuse) this.workspace.remember({ reuses });
    const wasUnwatched = mayRead && reuses && !expectsReuse;
    // A sandbox's folders are fixed as it starts, and only now are the jobs known.
    if (!wasUnwatched && (!sandbox || plan.jobs.length === 1)) return plan;
    await this.syncs.get("");
    await runner.end();
    if (mayRead) {
      // It may have written there too.
      this.syncs.delete("");
      await this.sync("", this.workspace.keep);
      if (reuses) await this.watchConfig();
    }
    return this.launch(plan.jobs).call("load", request, signal);
  }

  private sync(job: string, keep: readonly string[]): Promise<void> {
    const { signal, emit } = this.options;
    const begin = async (): Promise<void> => {
      emit({ type: "phase", phase: "checkout" });
      const isFirst = this.syncs.size === 0;
      await this.letDeletionEnd();
      if (isFirst) emptyFolder(this.sharedDir);
      // Git does not take its filters and transports with it, and they hold its output open.
      using _stop = onAbort(signal, () => endProcesses({ groups: [], marker: `${this.marker}=git` }));
      await this.job(job).sync(this.commit.sha, { keep, remotes: this.repo.remotes.all, signal });
    };
    const sync = this.syncs.get(job) ?? begin();
    this.syncs.set(job, sync);
    return sync;
  }

  /** Where the config can be loaded from: a folder of its files alone if they will do, else a whole checkout. */
  private async folderWith(source: ConfigSource): Promise<string> {
    const { config, signal } = this.options;
    const folder = this.workspace.path("config");
    if (source.selfContained) {
      emptyFolder(folder);
      for (const [path, { text }] of source.files) writeText(join(folder, path), text);
    } else if (config && "from" in config) {
      const recordsDir = join(this.workspace.path("records"), "config");
      const place = { source: this.repo.clone, worktree: folder, recordsDir, env: { [this.marker]: "git" } };
      await new Checkout(place).sync(config.from.sha, { keep: [], remotes: [], signal });
    } else {
      await this.sync("", this.workspace.keep);
      return this.site.worktree;
    }
    return folder;
  }
}
