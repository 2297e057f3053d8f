import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "../../config/api.ts";
import { CONFIG_DEFAULTS } from "../../config/defaults.ts";
import { messageOf } from "../../system/errors.ts";
import { capture, type Env, NOT_STARTED } from "../../system/exec.ts";
import { remove } from "../../system/files.ts";
import { stamp } from "../../system/stamp.ts";
import { formatDuration } from "../../system/text.ts";
import { pauseAfter } from "../../system/time.ts";
import { Watchdog } from "../../system/watchdog.ts";
import type { PlannedService } from "../config/plan.ts";
import { fillPlaceholders, type PlaceholderLookup } from "./placeholders.ts";
import type { Step } from "./step.ts";
import type { Surroundings } from "./surroundings.ts";

const STOP_LIMIT_MS = 30_000;
const LONGEST_PAUSE_MS = 500;
// The service may go on writing until it has been ended too.
const RESCUE = '"$@"; rm -rf "$0"; sleep 3; rm -rf "$0"';

export interface ServiceSite {
  name: string;
  /** Unique to the run, the job and the service. */
  uniqueName: string;
  port: number;
  step: Step;
  surroundings: Surroundings;
  markerVariable: string;
}

/** One job's instance of a service. */
export class StartedService {
  private readonly dataDir: string;
  private lookup: PlaceholderLookup = () => undefined;
  private env: Env = {};
  private starting: Promise<void> | undefined;
  private wasReady = false;
  /** Why it is no longer running. */
  private ending: string | undefined;
  private watchdog: Watchdog | undefined;

  constructor(
    private readonly planned: PlannedService,
    readonly site: ServiceSite,
  ) {
    // Not in the scratch folder, where it would count among a check's outputs and be too deep for a socket.
    this.dataDir = join(tmpdir(), site.uniqueName);
  }

  /** Starts it the first time. Throws unless it is running and ready. */
  async ensure(): Promise<void> {
    try {
      this.starting ??= this.start();
      await this.starting;
      if (this.ending) throw new Error(`ended early: ${this.ending}`);
    } catch (error) {
      throw new Error(`The service ${this.site.name} ${messageOf(error)}`);
    }
  }

  async end(): Promise<void> {
    const { step } = this.site;
    this.ending ??= "the run ended";
    // One that is still starting could create its container just after `stop` has looked for it.
    if (!this.wasReady) await step.cancel();
    if (this.watchdog && this.planned.stop) {
      const { exitCode, stdout, stderr } = await this.ask(this.planned.stop, STOP_LIMIT_MS);
      if (exitCode !== 0) step.write(`Its stop command exited with ${exitCode}: ${stdout}${stderr}`);
    }
    await step.cancel();
    this.watchdog?.dismiss();
    remove(this.dataDir);
  }

  private async start(): Promise<void> {
    const { planned } = this;
    const { port, step, markerVariable } = this.site;
    if (planned.port && (await knock(port)) !== "closed")
      throw new Error(`needs port ${port}, which is in use. Stop what listens there, or let drover choose the port`);
    if (this.ending) return;
    this.prepare();
    // Without the run's marker, so that it outlives a run that is killed.
    const unmarked = Object.entries(this.env).filter(([name]) => name !== markerVariable);
    const { worktree } = this.site.surroundings.place;
    const rescue = ["/bin/sh", "-c", RESCUE, this.dataDir, ...this.filled(planned.stop ?? [])];
    {
      using _unstamped = stamp(undefined);
      this.watchdog = new Watchdog(rescue, Object.fromEntries(unmarked), worktree);
    }
    step.exec(this.filled(planned.run), { cwd: worktree }, planned.run).then(
      () => (this.ending ??= "its command exited with 0, and has to stay in the foreground"),
      (error) => (this.ending ??= messageOf(error)),
    );
    await this.waitUntilReady();
    this.wasReady = true;
  }

  private prepare(): void {
    const { port, uniqueName, surroundings, step } = this.site;
    mkdirSync(this.dataDir, { mode: 0o700 });
    this.env = surroundings.forService();
    const own = new Map(Object.entries({ port: String(port), name: uniqueName, data: this.dataDir }));
    const common = surroundings.lookup(this.env);
    this.lookup = (name) => own.get(name) ?? common(name);
    for (const [name, value] of Object.entries(this.planned.variables ?? {}))
      this.env[name] = fillPlaceholders(value, this.lookup);
    step.environment = () => this.env;
  }

  private async waitUntilReady(): Promise<void> {
    const limitMs = this.planned.timeoutMs ?? CONFIG_DEFAULTS.services.timeout;
    const deadline = performance.now() + limitMs;
    for (let pauses = 0; ; pauses++) {
      const pause = pauseAfter({ firstMs: 10, longestMs: LONGEST_PAUSE_MS, factor: 1.5 }, pauses);
      const obstacle = await this.obstacle(Math.max(Math.round(deadline - performance.now()), 1));
      if (this.ending) throw new Error(`did not start: ${this.ending}`);
      if (!obstacle) return;
      if (performance.now() + pause > deadline) {
        this.site.step.write(`Not ready: ${obstacle}`);
        throw new Error(`was not ready after ${formatDuration(limitMs)}`);
      }
      await Bun.sleep(pause);
    }
  }

  /** Why it is not ready yet. */
  private async obstacle(limitMs: number): Promise<string | undefined> {
    const { ready } = this.planned;
    if (ready) {
      const { exitCode, stdout, stderr } = await this.ask(ready, limitMs);
      if (exitCode === NOT_STARTED && !Bun.which(this.filled(ready)[0] ?? "", this.programSearch()))
        this.ending ??= `there is no program "${ready[0]}" for its ready command`;
      if (exitCode !== 0) return `${ready.join(" ")} exited with ${exitCode}: ${stdout}${stderr}`;
    }
    // A database's container first runs a private server to set itself up, which passes the usual probes.
    const answer = await knock(this.site.port);
    return answer === "open" || (ready && answer === "closed") ? undefined : `port ${this.site.port}: ${answer}`;
  }

  private programSearch(): { PATH?: string; cwd: string } {
    return { PATH: this.env.PATH, cwd: this.site.surroundings.place.worktree };
  }

  private ask(command: Command, limitMs: number): ReturnType<typeof capture> {
    const options = this.site.step.spawnOptions({ cwd: this.site.surroundings.place.worktree });
    const gaveUp = { exitCode: 124, stdout: "", stderr: "it did not answer in time" };
    const { promise, resolve } = Promise.withResolvers<typeof gaveUp>();
    // A child of the command can hold its output open for good.
    const timer = setTimeout(resolve, limitMs, gaveUp);
    return Promise.race([capture(this.filled(command), options), promise]).finally(() => clearTimeout(timer));
  }

  private filled(command: Command): string[] {
    return command.map((word) => fillPlaceholders(word, this.lookup));
  }
}

const LOOPBACK = ["127.0.0.1", "::1"];
const HANG_UP_MS = 50;

/** "hung up" is how a container's published port answers until the server behind it listens. */
export type PortAnswer = "open" | "hung up" | "closed";

async function knockAt(hostname: string, port: number): Promise<PortAnswer> {
  const { promise, resolve } = Promise.withResolvers<PortAnswer>();
  const hungUp = (): void => resolve("hung up");
  const handlers = { data: () => resolve("open"), end: hungUp, close: hungUp, error: hungUp };
  const socket = await Bun.connect({ hostname, port, socket: handlers }).catch(() => undefined);
  if (!socket) return "closed";
  const timer = setTimeout(resolve, HANG_UP_MS, "open");
  const answer = await promise;
  clearTimeout(timer);
  socket.end();
  return answer;
}

async function knock(port: number): Promise<PortAnswer> {
  const answers = await Promise.all(LOOPBACK.map((hostname) => knockAt(hostname, port)));
  return answers.includes("open") ? "open" : answers.includes("hung up") ? "hung up" : "closed";
}

/** `promised` are ports whose services may not be listening yet. */
export function freePort(promised: number[]): number {
  using listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  return promised.includes(listener.port) ? freePort(promised) : listener.port;
}
