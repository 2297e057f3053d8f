import { digest } from "../../system/hash.ts";
import type { Check, Config } from "../api.ts";
import type { Site } from "./protocol.ts";
import { Setups } from "./setups.ts";
import { type Shared, Step } from "./step.ts";

export const SETUP = "setup";

/** JSON writes a Map or a promise as `{}`, and a key that never changes would reuse a pass wrongly. */
function refuseOpaque(_name: string, value: unknown): unknown {
  const plain = typeof value !== "object" || value === null || Array.isArray(value) || Object.keys(value).length > 0;
  if (typeof value !== "function" && (plain || value?.constructor === Object)) return value;
  throw new Error(`expected text or JSON data, got ${Bun.inspect(value)}`);
}

/** A loaded config, and the state that its functions share during one run. */
export class Session {
  readonly setups: Setups;
  private readonly steps = new Map<string, Step>();
  private readonly shared: Shared;

  constructor(
    private readonly config: Config,
    site: Site,
    markerVariable: string,
    reportGroups: (groups: number[]) => void,
  ) {
    const onGroupsChanged = (): void => reportGroups([...this.steps.values()].flatMap((step) => [...step.groups]));
    this.shared = { site, env: {}, markerVariable, onGroupsChanged };
    this.setups = new Setups(this.step(SETUP));
  }

  step(id: number | typeof SETUP): Step {
    const name = String(id);
    const step = this.steps.get(name) ?? new Step(name, this.shared);
    this.steps.set(name, step);
    return step;
  }

  async setup(): Promise<null> {
    await this.setups.run(this.config.setup ?? []);
    return null;
  }

  async key(index: number): Promise<string> {
    const check = this.check(index);
    const values = (check.env ?? []).map((name) => ({ ...process.env, ...this.shared.env })[name] ?? null);
    if (!check.key) return digest(values);
    const answer = await this.step(index).run((ctx) => check.key?.(ctx));
    if (answer === undefined) throw new Error("it returned nothing");
    return digest(values, JSON.stringify(answer, refuseOpaque));
  }

  async skip(index: number): Promise<string | null> {
    const reason = await this.step(index).run((ctx) => this.check(index).skip?.(ctx));
    return reason ? String(reason) : null;
  }

  async run(index: number): Promise<string[]> {
    const check = this.check(index);
    await this.step(index).run((ctx) => (typeof check.run === "function" ? check.run(ctx) : ctx.exec(check.run)));
    await this.step(index).finishCommands();
    const root = `${this.shared.site.worktree}/`;
    const imported = Object.keys(require.cache).filter((path) => path.startsWith(root));
    return imported.map((path) => path.slice(root.length)).filter((path) => !path.includes("node_modules/"));
  }

  /** Its answer shows that no stray error has begun to end this process. */
  async ping(): Promise<null> {
    return null;
  }

  async teardown(): Promise<null> {
    await this.setups.tearDown();
    this.flush();
    return null;
  }

  flush(): void {
    for (const step of this.steps.values()) step.flush();
  }

  private check(index: number): Check {
    return this.config.checks[index] as Check;
  }
}
