import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Checkout } from "../git/checkout/checkout.ts";
import type { Commit } from "../git/clone.ts";
import { Tree } from "../git/tree.ts";
import { remove, writeText } from "../system/files.ts";
import { onAbort } from "../system/interrupt.ts";
import { stateDir } from "../system/paths.ts";
import { endProcesses } from "../system/processes.ts";
import type { Plan } from "./config/plan.ts";
import { type ConfigSource, configDigest, readConfigSource } from "./config/source.ts";
import type { Emit } from "./events.ts";
import type { Project } from "./project.ts";
import { Outputs } from "./reuse/outputs.ts";
import { Runner } from "./runner/client.ts";
import { checkEnvironment } from "./runner/environment.ts";
import { markerVariable } from "./runner/protocol.ts";
import { cloneName, Slot } from "./slot.ts";

export interface WorkspaceOptions {
  runId: string;
  logDir: string;
  signal: AbortSignal;
  emit: Emit;
  onGroups(groups: number[]): void;
}

export interface LoadedConfig {
  file: string;
  plan: Plan;
  /** Of the config and all that it imports. */
  digest: string;
}

/** Everything that one run holds: a slot, a checkout made only when something needs it, and the runner. */
export class Workspace {
  readonly tree: Tree;
  readonly outputs: Outputs;
  readonly checkout: Checkout;
  readonly runner: Runner;
  private readonly slot: Slot;
  private synced: Promise<void> | undefined;

  constructor(
    private readonly project: Project,
    private readonly commit: Commit,
    private readonly options: WorkspaceOptions,
  ) {
    this.slot = new Slot(project.clone.commonDir, `${markerVariable(options.runId)}=`);
    const worktree = this.slot.path("worktree");
    const env = { [markerVariable(options.runId)]: "git" };
    this.tree = new Tree(project.clone.git, commit.tree);
    this.outputs = new Outputs(worktree, this.slot.path("outputs"));
    this.checkout = new Checkout({ source: project.clone, worktree, recordsDir: this.slot.path("records"), env });
    this.runner = new Runner({ ...options, cwd: this.slot.dir, env: checkEnvironment(project.settings, worktree) });
  }

  async loadConfig(): Promise<LoadedConfig> {
    const source = await readConfigSource(this.tree);
    // With no `inputs` nothing is reused, so the checkout may as well begin while the config loads.
    if (![...source.files.values()].some(({ text }) => text.includes("inputs"))) this.sync().catch(() => {});
    const root = source.selfContained ? this.writeAlone(source) : await this.sync().then(() => this.checkout.worktree);
    const site = {
      sha: this.commit.sha,
      worktree: this.checkout.worktree,
      cacheDir: this.slot.path("cache"),
      stateDir: join(stateDir(), "clones", cloneName(this.project.clone.commonDir)),
      slot: this.slot.number,
      logDir: this.options.logDir,
    };
    mkdirSync(site.stateDir, { recursive: true });
    const plan = await this.runner.call("load", { root, file: source.file, site }, this.options.signal);
    return { file: source.file, plan, digest: await configDigest(this.tree, source, plan.loadedFiles) };
  }

  /** Makes sure that the checkout holds the commit and nothing else but what the plan keeps. */
  async ready(plan: Plan): Promise<void> {
    await this.synced;
    // A sync that began before the config had loaded kept what the config before it did.
    if (!Bun.deepEquals(this.slot.keep, plan.keep)) {
      this.slot.remember(plan.keep);
      this.synced = undefined;
    }
    await this.sync();
    this.outputs.keepOnly(plan.checks);
  }

  async close(graceMs?: number): Promise<void> {
    await this.synced?.catch(() => {});
    await this.runner.end(graceMs);
    this.slot[Symbol.dispose]();
  }

  private sync(): Promise<void> {
    this.synced ??= (async () => {
      const { keep } = this.slot;
      this.options.emit({ type: "phase", phase: "checkout" });
      // Git does not take its filters and transports with it, and they hold its output open.
      const marker = `${markerVariable(this.options.runId)}=git`;
      using _stop = onAbort(this.options.signal, () => endProcesses({ groups: [], marker }));
      await this.outputs.setAside(keep);
      await this.checkout.sync(this.commit.sha, {
        keep,
        remotes: this.project.remotes.all,
        signal: this.options.signal,
      });
    })();
    return this.synced;
  }

  private writeAlone(source: ConfigSource): string {
    const folder = this.slot.path("config");
    remove(folder);
    for (const [path, { text }] of source.files) writeText(join(folder, path), text);
    return folder;
  }
}
