import { join } from "node:path";
import { Checkout } from "../git/checkout/checkout.ts";
import type { Commit } from "../git/clone.ts";
import { Tree } from "../git/tree.ts";
import { emptyFolder, writeText } from "../system/files.ts";
import { onAbort } from "../system/interrupt.ts";
import { stateDir } from "../system/paths.ts";
import { endProcesses } from "../system/processes.ts";
import type { Check } from "./api.ts";
import type { Plan } from "./config/plan.ts";
import { type ConfigSource, configDigest, dataSource, mentions, readConfigSource } from "./config/source.ts";
import type { Sandbox } from "./confinement.ts";
import type { Emit } from "./events.ts";
import { stepLogsIn } from "./logs.ts";
import type { Project } from "./project.ts";
import { Outputs } from "./reuse/outputs.ts";
import type { Runner } from "./runner/client.ts";
import { launchRunner, type RunHandle } from "./runner/launch.ts";
import { markerVariable, type Site } from "./runner/protocol.ts";
import { cloneName, Slot } from "./slot.ts";

export interface WorkspaceOptions {
  signal: AbortSignal;
  emit: Emit;
  sandbox?: Sandbox;
  /** Checks to run in place of the commit's own: another commit's, or ones that are plain data. */
  config?: { from: Commit } | { checks: Check[] };
  /** One that the caller holds, and goes on to use. */
  slot?: Slot;
}

export interface LoadedConfig {
  file: string;
  /** It and all that it imports. */
  files: string[];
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
  private readonly site: Site;
  private readonly marker: string;
  private synced: Promise<void> | undefined;

  constructor(
    private readonly project: Project,
    private readonly commit: Commit,
    run: RunHandle,
    private readonly options: WorkspaceOptions,
  ) {
    const use = options.sandbox ? "confined" : "check";
    this.marker = markerVariable(run.id);
    this.slot = options.slot ?? new Slot(project.clone.commonDir, `${this.marker}=`, use);
    this.site = {
      sha: commit.sha,
      worktree: this.slot.path("worktree"),
      cacheDir: this.slot.path("cache"),
      stateDir: join(stateDir(), "clones", cloneName(project.clone.commonDir, use)),
      slot: this.slot.number,
      logDir: stepLogsIn(run.logDir),
    };
    this.tree = new Tree(project.clone.git, commit.tree);
    this.outputs = new Outputs(this.site.worktree, this.slot.path("outputs"), this.tree);
    this.checkout = this.checkoutAt(this.site.worktree, this.slot.path("records"));
    this.runner = launchRunner(project, this.slot, this.site, run, options.sandbox);
  }

  async loadConfig(toRunIt: boolean = true): Promise<LoadedConfig> {
    const { config, signal } = this.options;
    const tree = config && "from" in config ? new Tree(this.project.clone.git, config.from.tree) : this.tree;
    const source = config && "checks" in config ? dataSource(config.checks) : await readConfigSource(tree);
    // With no `inputs` nothing is reused, so the checkout may as well begin while the config loads.
    if (toRunIt && !mentions(source, "inputs")) this.sync().catch(() => {});
    const root = await this.folderWith(source);
    const plan = await this.runner.call("load", { root, file: source.file, site: this.site }, signal);
    const files = [...new Set([...source.files.keys(), ...plan.loadedFiles])];
    return { file: source.file, files, plan, digest: await configDigest(tree, source, plan.loadedFiles) };
  }

  /** Makes sure that the checkout holds the commit and nothing else but what the plan keeps. */
  async ready(plan: Plan): Promise<void> {
    await this.synced;
    // A sync that began before the config had loaded kept what the config before it did.
    if (!Bun.deepEquals(this.slot.keep, plan.jobs[0]?.keep ?? [])) {
      this.slot.remember(plan.jobs[0]?.keep ?? []);
      this.synced = undefined;
    }
    await this.sync();
    this.outputs.keepOnly(plan.checks);
  }

  async close(graceMs?: number): Promise<void> {
    await this.synced?.catch(() => {});
    await this.runner.end(graceMs);
    if (!this.options.slot) this.slot[Symbol.dispose]();
  }

  private checkoutAt(worktree: string, recordsDir: string): Checkout {
    return new Checkout({ source: this.project.clone, worktree, recordsDir, env: { [this.marker]: "git" } });
  }

  private sync(): Promise<void> {
    this.synced ??= (async () => {
      const { keep } = this.slot;
      const { signal, emit } = this.options;
      emit({ type: "phase", phase: "checkout" });
      // Git does not take its filters and transports with it, and they hold its output open.
      using _stop = onAbort(signal, () => endProcesses({ groups: [], marker: `${this.marker}=git` }));
      await this.outputs.setAside(keep);
      await this.checkout.sync(this.commit.sha, { keep, remotes: this.project.remotes.all, signal });
    })();
    return this.synced;
  }

  /** Where the config can be loaded from: a folder of its files alone if they will do, else a whole checkout. */
  private async folderWith(source: ConfigSource): Promise<string> {
    const { config, signal } = this.options;
    const folder = this.slot.path("config");
    if (source.selfContained) {
      emptyFolder(folder);
      for (const [path, { text }] of source.files) writeText(join(folder, path), text);
    } else if (config && "from" in config) {
      const checkout = this.checkoutAt(folder, join(this.slot.path("records"), "config"));
      await checkout.sync(config.from.sha, { keep: [], remotes: [], signal });
    } else {
      await this.sync();
      return this.checkout.worktree;
    }
    return folder;
  }
}
