import { AsyncLocalStorage } from "node:async_hooks";
import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Command, Context, ExecOptions } from "../../config/api.ts";
import { BoundedLog } from "../../system/bounded-log.ts";
import { messageOf } from "../../system/errors.ts";
import { capture, type Env, NOT_STARTED } from "../../system/exec.ts";
import { OutputPipe } from "../../system/output-pipe.ts";
import { endProcesses, LiveGroups, stepMarker } from "../../system/processes.ts";
import { stamp } from "../../system/stamp.ts";
import type { Site } from "./protocol.ts";

/** What all the steps of a run have in common. */
export interface Shared {
  site: Site;
  env: Env;
  markerVariable: string;
  onGroupsChanged(): void;
}

/** The step whose code is running, so that `console.log` reaches the right log. */
export const currentStep = new AsyncLocalStorage<Step>();

/** What a cancelled step's commands reject with. */
export class Cancelled extends Error {}

/** The text of a check's `script`. */
function scriptOf(command: Command): string | undefined {
  return command.length === 4 && command.slice(0, 3).join(" ") === "bash -e -c" ? command[3] : undefined;
}

/** One check, a service, or the setups and teardowns: its log, its processes and the context that its functions get. */
export class Step {
  readonly groups = new LiveGroups();
  readonly context: Context;
  /** What its commands inherit, worked out as each starts. */
  environment: () => Env = () => ({ ...process.env, ...this.shared.env });
  private readonly log: BoundedLog;
  private readonly marker: string;
  private readonly commands = new Set<Promise<unknown>>();
  private pipe: OutputPipe | undefined;
  private aborter = new AbortController();
  private isTearingDown = false;

  constructor(
    readonly name: string,
    private readonly shared: Shared,
  ) {
    const { logDir, ...site } = shared.site;
    const step = this;
    this.log = new BoundedLog(join(logDir, `${name}.log`));
    this.marker = stepMarker(shared.markerVariable, name);
    this.context = {
      ...site,
      get env() {
        return shared.env;
      },
      set env(env) {
        shared.env = env;
      },
      get signal() {
        return step.aborter.signal;
      },
      get $() {
        return new Bun.$.Shell().cwd(site.worktree).env(step.spawnOptions({}).env);
      },
      log: (message) => this.write(String(message)),
      exec: (command, options = {}) => this.exec(command, options),
      capture: (command, options = {}) => capture(command, this.spawnOptions(options)),
    };
  }

  /** Calls one of the config's functions, in the checkout. */
  async run<T>(action: (ctx: Context) => T): Promise<Awaited<T>> {
    // A check may have deleted the checkout, and the teardowns still have to run.
    if (existsSync(this.context.worktree)) process.chdir(this.context.worktree);
    return await currentStep.run(this, action, this.context);
  }

  /** Waits for commands that were started and not awaited, so that their failure is this step's. */
  async finishCommands(): Promise<void> {
    do {
      await Promise.allSettled(this.commands);
      // A rejection that nothing handles is reported at the end of the turn.
      await new Promise(setImmediate);
    } while (this.commands.size > 0);
  }

  write(line: string): void {
    this.pipe?.drain();
    this.log.write(`${line}\n`);
  }

  flush(): void {
    this.pipe?.drain();
    this.log.flush();
  }

  async cancel(): Promise<void> {
    this.aborter.abort(new Cancelled("Cancelled"));
    await endProcesses({ groups: this.groups, marker: this.marker });
  }

  /** Leaves a file beside its log, until that is disposed of. */
  leaveFile(name: string): Disposable {
    const path = join(this.shared.site.logDir, name);
    if (existsSync(this.shared.site.logDir)) writeFileSync(path, "");
    return { [Symbol.dispose]: () => rmSync(path, { force: true }) };
  }

  /** Lets a cancelled step run commands again: teardowns use their setup's context. */
  beginTeardown(): void {
    this.aborter = new AbortController();
    this.isTearingDown = true;
  }

  spawnOptions(options: ExecOptions): { cwd: string; env: Record<string, string> } {
    if (this.isTearingDown) this.replaceCheckout();
    const cwd = resolve(this.shared.site.worktree, options.cwd ?? ".");
    const env = { ...this.environment(), PWD: cwd, ...options.env };
    const defined = Object.entries(env).filter((entry): entry is [string, string] => entry[1] != null);
    return { cwd, env: { ...Object.fromEntries(defined), [this.shared.markerVariable]: `${this.name}.` } };
  }

  /** `shown`, or its `line`, stands for the command in the log and in errors. */
  async exec(
    command: Command,
    options: ExecOptions,
    shown: Command = command,
    line: string = shown.join(" "),
  ): Promise<void> {
    const { signal } = this.aborter;
    signal.throwIfAborted();
    const script = scriptOf(shown);
    this.write(`$ ${script?.trimEnd().replaceAll("\n", "\n  ") ?? line}`);
    let obstacle = "";
    const exited = this.spawn(command, options).catch((error) => {
      const reason = this.whyNotStarted(shown[0] ?? "", options, error);
      this.write(reason);
      obstacle = `: ${reason}`;
      return NOT_STARTED;
    });
    this.commands.add(exited);
    const exitCode = await exited;
    this.commands.delete(exited);
    this.shared.onGroupsChanged();
    // A program may answer TERM by exiting 0.
    signal.throwIfAborted();
    if (exitCode !== 0) throw new Error(`${script ? "its script" : line} exited with ${exitCode}${obstacle}`);
  }

  /** A teardown's commands start in the checkout, which may have been deleted. */
  private replaceCheckout(): void {
    try {
      mkdirSync(this.shared.site.worktree, { recursive: true });
    } catch {
      // The sandbox forbids it, and the command says that it has no folder.
    }
  }

  /** The system gives one error for a missing folder, program and interpreter. */
  private whyNotStarted(program: string, options: ExecOptions, error: unknown): string {
    const { cwd } = this.spawnOptions(options);
    if (!existsSync(cwd) || !statSync(cwd).isDirectory()) return `there is no folder ${cwd}`;
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === "EACCES") return `"${program}" is not executable`;
    if (code !== "ENOENT") return messageOf(error);
    if (!program.includes("/") && !syscall) return `there is no program "${program}" on the PATH`;
    const exists = !program.includes("/") || existsSync(resolve(cwd, program));
    return exists ? `the interpreter on the first line of "${program}" is missing` : `there is no file "${program}"`;
  }

  private async spawn(command: Command, options: ExecOptions): Promise<number> {
    this.pipe ??= new OutputPipe(this.log);
    const output = this.pipe.writeEnd;
    using _stamp = stamp(this.marker);
    const child = Bun.spawn([...command], {
      ...this.spawnOptions(options),
      stdio: ["ignore", output, output],
      detached: true,
    });
    this.groups.add(child.pid);
    this.shared.onGroupsChanged();
    return child.exited;
  }
}
