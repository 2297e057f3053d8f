import { join } from "node:path";
import { BoundedLog } from "../../system/bounded-log.ts";
import { DroverError } from "../../system/errors.ts";
import { bunCommand, type Env } from "../../system/exec.ts";
import { after, onAbort } from "../../system/interrupt.ts";
import { endProcesses, GRACE_MS } from "../../system/processes.ts";
import { ConfigError } from "../config/plan.ts";
import { type CallName, type Calls, type FromRunner, markerVariable, type Request } from "./protocol.ts";

/** The repository's own code threw, or quit. */
export class StepError extends DroverError {}

export interface RunnerOptions {
  runId: string;
  cwd: string;
  env: Env;
  logDir: string;
  /** Puts the command in the sandbox. */
  confine?(command: string[]): string[];
  /** Told the runner's process group and then its commands', whenever they change. */
  onGroups(groups: number[]): void;
}

/** drover's end of the child process that runs a repository's code. */
export class Runner {
  private readonly child: Bun.Subprocess<"ignore", "pipe", "pipe">;
  private readonly waiting = new Map<number, PromiseWithResolvers<unknown>>();
  private readonly outputSaved: Promise<void>;
  private commandGroups: number[] = [];
  private nextId = 0;
  private ended: StepError | undefined;

  constructor(private readonly options: RunnerOptions) {
    const command = bunCommand(join(import.meta.dir, "main.ts"), options.runId);
    this.child = Bun.spawn(options.confine?.(command) ?? command, {
      cwd: options.cwd,
      env: { ...options.env, [markerVariable(options.runId)]: "runner" },
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
      serialization: "json",
      ipc: (message: FromRunner) => this.receive(message),
    });
    options.onGroups([this.child.pid]);
    this.outputSaved = this.saveOutput();
    this.child.exited.then((code) => {
      this.ended = new StepError(`it quit the run (${this.child.signalCode ?? `exit code ${code}`})`);
      for (const call of this.waiting.values()) call.reject(this.ended);
    });
  }

  get alive(): boolean {
    return !this.ended;
  }

  /** When `signal` fires, the call's processes are ended and it rejects with the signal's reason. */
  async call<Name extends CallName>(
    type: Name,
    request: Request<Name>,
    signal: AbortSignal,
  ): Promise<ReturnType<Calls[Name]>> {
    signal.throwIfAborted();
    if (this.ended) throw this.ended;
    const id = this.nextId++;
    const call = Promise.withResolvers<unknown>();
    this.waiting.set(id, call);
    using cleanup = new DisposableStack();
    cleanup.defer(() => this.waiting.delete(id));
    this.send({ type, id, request });
    cleanup.use(
      onAbort(signal, () => {
        this.send({ type: "cancel", id });
        // A function stuck in a loop never reads the request.
        cleanup.use(after(GRACE_MS * 2, () => this.child.kill("SIGKILL")));
      }),
    );
    return (await call.promise.finally(() => signal.throwIfAborted())) as ReturnType<Calls[Name]>;
  }

  /** Ends the runner and everything that the run started. */
  async end(graceMs: number = GRACE_MS): Promise<void> {
    this.child.kill("SIGKILL");
    await this.child.exited;
    const groups = [this.child.pid, ...this.commandGroups];
    await endProcesses({ groups, marker: `${markerVariable(this.options.runId)}=` }, graceMs);
    const gaveUp = Promise.withResolvers<void>();
    using _limit = after(200, gaveUp.resolve);
    await Promise.race([this.outputSaved, gaveUp.promise]);
  }

  private send(message: object): void {
    try {
      this.child.send(message);
    } catch {
      // It has just quit, which `exited` reports.
    }
  }

  private receive(message: FromRunner): void {
    if (message.type === "groups") {
      // Sandboxed code does not get to name processes to kill. They end with the sandbox, or by their marker.
      if (this.options.confine) return;
      this.commandGroups = message.groups;
      this.options.onGroups([this.child.pid, ...message.groups]);
    } else if (message.type === "answer") {
      this.waiting.get(message.id)?.resolve(message.value);
    } else if (message.type === "failure") {
      this.waiting.get(message.id)?.reject(new (message.invalidConfig ? ConfigError : StepError)(message.message));
    }
  }

  /** What goes round the steps' logs: Bun Shell's output, and a crash's. */
  private async saveOutput(): Promise<void> {
    const log = new BoundedLog(join(this.options.logDir, "other.log"));
    const save = async (stream: ReadableStream<Uint8Array>): Promise<void> => {
      for await (const chunk of stream) log.write(chunk);
    };
    await Promise.allSettled([save(this.child.stdout), save(this.child.stderr)]);
    log.flush();
  }
}
