import { AsyncLocalStorage } from "node:async_hooks";
import { messageOf } from "../../system/errors.ts";
import { digest } from "../../system/hash.ts";
import type { Check, Config, Context, Teardown } from "../api.ts";
import type { Site } from "./protocol.ts";
import { type Shared, Step } from "./step.ts";

/** The step whose code is running, so that `console.log` reaches the right log. */
export const currentStep = new AsyncLocalStorage<Step>();

export const SETUP = "setup";

/** JSON writes a Map or a promise as `{}`, and a key that never changes would reuse a pass wrongly. */
function refuseOpaque(_name: string, value: unknown): unknown {
  const plain = typeof value !== "object" || value === null || Array.isArray(value) || Object.keys(value).length > 0;
  if (typeof value !== "function" && (plain || value?.constructor === Object)) return value;
  throw new Error(`expected text or JSON data, got ${Bun.inspect(value)}`);
}

/** A loaded config, and the state that its functions share during one run. */
export class Session {
  private readonly steps = new Map<string, Step>();
  private readonly teardowns: Teardown[] = [];
  private readonly shared: Shared;

  constructor(
    private readonly config: Config,
    site: Site,
    markerVariable: string,
    reportGroups: (groups: number[]) => void,
  ) {
    const onGroupsChanged = (): void => reportGroups([...this.steps.values()].flatMap((step) => [...step.groups]));
    this.shared = { site, env: {}, markerVariable, onGroupsChanged };
  }

  step(id: number | typeof SETUP): Step {
    const name = String(id);
    const step = this.steps.get(name) ?? new Step(name, this.shared);
    this.steps.set(name, step);
    return step;
  }

  async setup(): Promise<null> {
    for (const setup of this.config.setup ?? []) {
      this.step(SETUP).context.signal.throwIfAborted();
      const teardown = await this.within(SETUP, setup);
      if (typeof teardown === "function") this.teardowns.push(teardown);
    }
    return null;
  }

  async key(index: number): Promise<string> {
    const check = this.check(index);
    const values = (check.env ?? []).map((name) => ({ ...process.env, ...this.shared.env })[name] ?? null);
    if (!check.key) return digest(values);
    const answer = await this.within(index, (ctx) => check.key?.(ctx));
    if (answer === undefined) throw new Error("it returned nothing");
    return digest(values, JSON.stringify(answer, refuseOpaque));
  }

  async skip(index: number): Promise<string | null> {
    const reason = await this.within(index, (ctx) => this.check(index).skip?.(ctx));
    return reason ? String(reason) : null;
  }

  async run(index: number): Promise<null> {
    const check = this.check(index);
    await this.within(index, (ctx) => (typeof check.run === "function" ? check.run(ctx) : ctx.exec(check.run)));
    return null;
  }

  async teardown(): Promise<null> {
    const step = this.step(SETUP);
    step.resume();
    for (let teardown = this.teardowns.pop(); teardown; teardown = this.teardowns.pop()) {
      try {
        await currentStep.run(step, teardown);
      } catch (error) {
        step.write(`A teardown failed: ${messageOf(error)}`);
      }
    }
    this.flush();
    return null;
  }

  flush(): void {
    for (const step of this.steps.values()) step.flush();
  }

  private check(index: number): Check {
    return this.config.checks[index] as Check;
  }

  private async within<T>(id: number | typeof SETUP, action: (ctx: Context) => T): Promise<Awaited<T>> {
    const step = this.step(id);
    process.chdir(this.shared.site.worktree);
    return await currentStep.run(step, action, step.context);
  }
}
