import { resolve } from "node:path";
import type { Check, Command, Config } from "../../config/api.ts";
import type { Env } from "../../system/exec.ts";
import { digest } from "../../system/hash.ts";
import { REGISTRY_SETTINGS } from "../../system/user-paths.ts";
import type { Plan, PlannedCheck } from "../config/plan.ts";
import { keepJvmDownloads } from "../machine/jvm-installs.ts";
import { forgetLocalTarballs } from "../machine/stale-builds.ts";
import { prepareStandIns } from "../machine/stand-ins.ts";
import { linkGranted, removeCopies } from "./granted.ts";
import { Handover } from "./handover.ts";
import { fillPlaceholders } from "./placeholders.ts";
import type { Place, Preparation, Site } from "./protocol.ts";
import { Services } from "./services.ts";
import { Setups } from "./setups.ts";
import { type Shared, Step } from "./step.ts";
import { type RunFacts, Surroundings } from "./surroundings.ts";

export const SETUP = "setup";

/** JSON writes a Map or a promise as `{}`, and a key that never changes would reuse a pass wrongly. */
function refuseOpaque(_name: string, value: unknown): unknown {
  const plain = typeof value !== "object" || value === null || Array.isArray(value) || Object.keys(value).length > 0;
  if (typeof value !== "function" && (plain || value?.constructor === Object)) return value;
  throw new Error(`expected text or JSON data, got ${Bun.inspect(value)}`);
}

/** A loaded config, and the state that its functions share during one run. */
export class RunnerSession {
  readonly setups: Setups;
  private readonly steps = new Map<string, Step>();
  private readonly shared: Shared;
  private readonly services: Services;
  private readonly tidying: (() => void)[] = [];
  private readonly facts: RunFacts;
  /** Nothing for a config that is only data. */
  readonly config: Config | undefined;

  constructor(
    { plan, config, site }: { plan: Plan; config?: Config; site: Site },
    markerVariable: string,
    reportGroups: (groups: number[]) => void,
  ) {
    const onGroupsChanged = (): void => reportGroups([...this.steps.values()].flatMap((step) => [...step.groups]));
    this.shared = { site, env: {}, markerVariable, onGroupsChanged };
    this.setups = new Setups(this.step(SETUP));
    this.config = config;
    this.services = new Services(plan, markerVariable, (name) => this.step(name));
    this.facts = {
      plan,
      site,
      setupVariables: () => this.shared.env,
      portOf: (job, name) => this.services.portOf(job, name),
    };
  }

  step(id: number | string): Step {
    const name = String(id);
    const step = this.steps.get(name) ?? new Step(name, this.shared);
    this.steps.set(name, step);
    return step;
  }

  async prepare({
    place,
    workingFolders,
    downloadsDir,
    granted = [],
  }: Preparation): Promise<[string, string | undefined][]> {
    const { scratch } = this.facts.plan;
    const env = { ...process.env, ...place.env };
    linkGranted(granted, env);
    this.tidying.push(() => removeCopies(granted, env));
    const changes = prepareStandIns(place, env, workingFolders, scratch);
    this.tidying.push(() => keepJvmDownloads(place, env));
    if (scratch) {
      const { prepareScratch, removeCopiedSettings } = await import("../machine/scratch.ts");
      this.tidying.push(() => removeCopiedSettings(place.scratchDir));
      Object.assign(changes, prepareScratch(place.scratchDir, { ...env, ...changes }, downloadsDir));
      // It has copies of the registry settings.
      linkGranted(
        granted.filter(({ inHome = "" }) => !REGISTRY_SETTINGS.includes(inHome)),
        { ...env, ...changes },
      );
    }
    forgetLocalTarballs({ ...env, ...changes });
    return Object.entries(changes);
  }

  async setup(place: Place): Promise<null> {
    const surroundings = new Surroundings(this.facts, "", place);
    this.step(SETUP).environment = () => surroundings.forSetups();
    await this.setups.run(this.config?.setup ?? []);
    return null;
  }

  async key(index: number, place?: Place): Promise<string> {
    if (place) this.enter(index, place);
    const check = this.written(index);
    const values = this.planned(index).env.map((name) => ({ ...process.env, ...this.shared.env })[name] ?? null);
    if (!check?.key) return digest(values);
    const answer = await this.step(index).run((ctx) => check.key?.(ctx));
    if (answer === undefined) throw new Error("it returned nothing");
    return digest(values, JSON.stringify(answer, refuseOpaque));
  }

  async skip(index: number, place?: Place): Promise<string | null> {
    if (place) this.enter(index, place);
    const reason = await this.step(index).run((ctx) => this.written(index)?.skip?.(ctx));
    return reason ? String(reason) : null;
  }

  async serve(index: number, place: Place): Promise<null> {
    const check = this.planned(index);
    await this.services.serve(check, new Surroundings(this.facts, check.job, place));
    return null;
  }

  async run(index: number, place: Place): Promise<string[]> {
    const { id, command } = this.planned(index);
    const handover = this.facts.plan.scratch || id ? new Handover(place.scratchDir, index) : undefined;
    const surroundings = this.enter(index, place, handover?.open());
    const check = this.written(index) as Check;
    if (command) await this.runCommand(index, command, surroundings);
    else await this.step(index).run((ctx) => typeof check.run === "function" && check.run(ctx));
    await this.step(index).finishCommands();
    // A malformed file fails the check that wrote it, not the next.
    for (const kind of ["ENV", "OUTPUT"] as const) handover?.values(kind);
    const root = `${this.shared.site.worktree}/`;
    const imported = Object.keys(require.cache).filter((path) => path.startsWith(root));
    return imported.map((path) => path.slice(root.length)).filter((path) => !path.includes("node_modules/"));
  }

  /** Its answer shows that no stray error has begun to end this process. */
  async ping(): Promise<null> {
    return null;
  }

  async teardown(): Promise<null> {
    await Promise.all([this.setups.tearDown(), this.services.end()]);
    for (const tidy of this.tidying.splice(0)) tidy();
    this.flush();
    return null;
  }

  flush(): void {
    for (const step of this.steps.values()) step.flush();
  }

  /** Gives the check's commands the environment of its job. */
  private enter(index: number, place: Place, files?: Env): Surroundings {
    const check = this.planned(index);
    const surroundings = new Surroundings(this.facts, check.job, place);
    this.step(index).environment = () => surroundings.forCheck(check, files);
    return surroundings;
  }

  private runCommand(index: number, command: Command, surroundings: Surroundings): Promise<void> {
    const [check, step] = [this.planned(index), this.step(index)];
    const lookup = surroundings.lookup(step.environment(), check);
    const cwd = resolve(surroundings.place.worktree, fillPlaceholders(check.cwd ?? ".", lookup));
    const argv = command.map((word) => fillPlaceholders(word, lookup));
    // A variable may hold a secret, so the log has its name.
    const shown = command.map((word) =>
      fillPlaceholders(word, (name) => (name.startsWith("env.") ? undefined : lookup(name))),
    );
    return step.exec(argv, { cwd }, shown, check.inScript);
  }

  private written(index: number): Config["checks"][number] | undefined {
    return this.config?.checks[this.planned(index).written];
  }

  private planned(index: number): PlannedCheck {
    return this.facts.plan.checks[index] as PlannedCheck;
  }
}
