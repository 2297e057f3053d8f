import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Variables } from "../../config/api.ts";
import type { Env } from "../../system/exec.ts";
import type { Plan, PlannedCheck } from "../config/plan.ts";
import { moveVariables, scratchFolders } from "../machine/folders.ts";
import { Handover } from "./handover.ts";
import { fillPlaceholders, type PlaceholderLookup } from "./placeholders.ts";
import type { Place, Site } from "./protocol.ts";

/** What a run knows that placeholders and variables are made from. */
export interface RunFacts {
  plan: Plan;
  site: Site;
  /** What the setups have put in `ctx.env`. */
  setupVariables(): Env;
  portOf(job: string, service: string): number | undefined;
}

/** The variables and placeholders of one job's commands. */
export class Surroundings {
  constructor(
    private readonly run: RunFacts,
    readonly job: string,
    readonly place: Place,
  ) {
    mkdirSync(scratchFolders(place.scratchDir).temp, { recursive: true });
  }

  /** For the setups and teardowns. */
  forSetups(): Env {
    return this.apply(this.base(), this.run.plan.checks[0]?.variables[0] ?? {});
  }

  /** `files` names where the check can hand values on. */
  forCheck(check: PlannedCheck, files: Env = {}): Env {
    const [config, job, own] = check.variables;
    const env = this.apply(this.apply({ ...this.base(), ...files }, config, check), job, check);
    const earlier = this.waitedFor(check).filter((other) => other.job === this.job);
    const handovers = earlier.map(({ index }) => new Handover(this.place.scratchDir, index));
    for (const handover of handovers) Object.assign(env, Object.fromEntries(handover.values("ENV")));
    const folders = handovers.reverse().flatMap((handover) => handover.folders());
    if (folders.length > 0) env.PATH = [...folders, env.PATH].join(":");
    return this.apply(env, own, check);
  }

  /** A service keeps the user's home, where Docker and Podman have their settings and images. */
  forService(): Env {
    const { PATH = process.env.PATH } = this.place.env;
    return { ...this.inJob({ ...process.env, PATH }), ...this.run.setupVariables() };
  }

  lookup(env: Env, check?: PlannedCheck): PlaceholderLookup {
    const { worktree, base, cacheDir, sharedDir, scratchDir } = this.place;
    const { temp, prefix } = scratchFolders(scratchDir);
    const home = this.place.env.HOME ?? process.env.HOME;
    const { sha } = this.run.site;
    const fixed: Env = { worktree, sha, base, cache: cacheDir, temp, home, prefix, shared: sharedDir };
    return (name) => {
      const [kind, first = "", ...rest] = name.split(".");
      if (!first) return Object.hasOwn(fixed, name) ? fixed[name] : undefined;
      if (kind === "outputs" && rest.length > 0) return (check && this.output(check, first, rest.join("."))) ?? "";
      const key = [first, ...rest].join(".");
      if (kind === "env") return (Object.hasOwn(env, key) && env[key]) || "";
      return kind === "ports" ? String(this.run.portOf(this.job, key) ?? "") : undefined;
    };
  }

  private apply(env: Env, variables: Variables, check?: PlannedCheck): Env {
    const lookup = this.lookup(env, check);
    for (const [name, value] of Object.entries(variables)) env[name] = fillPlaceholders(value, lookup);
    return env;
  }

  private base(): Env {
    const machine = this.inJob({ ...process.env, ...this.place.env });
    return { ...machine, ...(this.run.plan.scratch && this.ciVariables()), ...this.run.setupVariables() };
  }

  /** The runner's environment leads into the main checkout, which a job must not see. */
  private inJob(env: Env): Env {
    const [from, to] = [this.run.site.worktree, this.place.worktree];
    return from === to ? env : moveVariables(env, [from], to);
  }

  private ciVariables(): Env {
    const { worktree, cacheDir, scratchDir } = this.place;
    return {
      CI: "true",
      GITHUB_WORKSPACE: worktree,
      GITHUB_SHA: this.run.site.sha,
      GITHUB_EVENT_NAME: "pull_request",
      RUNNER_OS: process.platform === "darwin" ? "macOS" : "Linux",
      RUNNER_ARCH: process.arch.toUpperCase(),
      RUNNER_TEMP: scratchFolders(scratchDir).temp,
      // The folder above the main checkout holds drover's records.
      RUNNER_WORKSPACE: this.job ? dirname(worktree) : scratchFolders(scratchDir).temp,
      RUNNER_TOOL_CACHE: join(cacheDir, "tools"),
    };
  }

  private waitedFor(check: PlannedCheck): PlannedCheck[] {
    return check.waitsFor.flatMap((index) => this.run.plan.checks[index] ?? []);
  }

  /** Jobs may use the same id, and then the check's own job comes first. */
  private output(check: PlannedCheck, id: string, name: string): string | undefined {
    const named = this.waitedFor(check).filter((other) => other.id === id);
    const source = named.findLast(({ job }) => job === this.job) ?? named.at(-1);
    const folder = source && (source.job === this.job ? this.place.scratchDir : this.place.scratchDirs?.[source.job]);
    return source && folder ? new Handover(folder, source.index).values("OUTPUT").get(name) : undefined;
  }
}
