import { join } from "node:path";
import * as v from "valibot";
import { BoundedLog } from "../../system/bounded-log.ts";
import { DroverError } from "../../system/errors.ts";
import { bunCommand, type Env } from "../../system/exec.ts";
import { after, onAbort } from "../../system/interrupt.ts";
import { endProcesses, GRACE_MS, markerVariable, stepMarker } from "../../system/processes.ts";
import { ConfigError } from "../config/plan.ts";
import { ANSWERS, fromRunnerSchema } from "./messages.ts";
import type { CallName, Calls, Place, RunnerRequest } from "./protocol.ts";

type Child = Bun.Subprocess<"ignore", "pipe", "pipe">;

const MOST_STARTS = 3;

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

/** JSON drops `undefined`, so a variable that a place removes travels as `null`. */
function withRemovals(request: object): object {
  const { place } = request as { place?: Place };
  if (!place) return request;
  const env = Object.fromEntries(Object.entries(place.env).map(([name, value]) => [name, value ?? null]));
  return { ...request, place: { ...place, env } };
}

/** drover's end of the child process that runs a repository's code. */
export class Runner {
  private child: Child;
  private readonly waiting = new Map<number, PromiseWithResolvers<unknown>>();
  private outputSaved: Promise<void> = Promise.resolve();
  /** What has been sent, until the runner first answers. */
  private unheard: object[] | undefined = [];
  private sandboxFailed = false;
  private commandGroups: number[] = [];
  private nextId = 0;
  private ended: Error | undefined;

  constructor(private readonly options: RunnerOptions) {
    this.child = this.start(1);
  }

  private start(attempt: number): Child {
    const { options } = this;
    const command = bunCommand(join(import.meta.dir, "main.ts"), options.runId);
    const child: Child = Bun.spawn(options.confine?.(command) ?? command, {
      cwd: options.cwd,
      env: { ...options.env, [markerVariable(options.runId)]: "runner" },
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
      serialization: "json",
      ipc: (message: unknown) => this.receive(message),
    });
    options.onGroups([child.pid]);
    this.outputSaved = this.saveOutput(child);
    child.exited.then((code) => this.onExit(code, attempt)).catch((error) => this.fail(error));
    return child;
  }

  /** bubblewrap gives up when a folder vanishes just as it is mounted, which says nothing of the commit. */
  private async onExit(code: number, attempt: number): Promise<void> {
    const sent = this.options.confine && code === 1 && attempt < MOST_STARTS ? this.unheard : undefined;
    if (sent) await this.outputSaved;
    if (!sent || !this.sandboxFailed || !this.unheard)
      return this.fail(new StepError(`it quit the run (${this.child.signalCode ?? `exit code ${code}`})`));
    [this.unheard, this.sandboxFailed] = [[], false];
    this.child = this.start(attempt + 1);
    for (const message of sent) this.send(message);
  }

  private fail(error: Error): void {
    this.ended = error;
    for (const call of this.waiting.values()) call.reject(error);
  }

  get alive(): boolean {
    return !this.ended;
  }

  /** When `signal` fires, the call's processes are ended and it rejects with the signal's reason. */
  async call<Name extends CallName>(
    type: Name,
    request: RunnerRequest<Name>,
    signal: AbortSignal,
  ): Promise<ReturnType<Calls[Name]>> {
    signal.throwIfAborted();
    if (this.ended) throw this.ended;
    const id = this.nextId++;
    const call = Promise.withResolvers<unknown>();
    this.waiting.set(id, call);
    using cleanup = new DisposableStack();
    cleanup.defer(() => this.waiting.delete(id));
    this.send({ type, id, request: withRemovals(request) });
    cleanup.use(
      onAbort(signal, () => {
        this.send({ type: "cancel", id });
        // A function stuck in a loop never reads the request.
        cleanup.use(after(GRACE_MS * 2, () => this.child.kill("SIGKILL")));
      }),
    );
    const answer = await call.promise.finally(async () => {
      cleanup.dispose();
      if (signal.aborted && "index" in request) await this.endStrays(request.index as number);
      signal.throwIfAborted();
    });
    if (!v.is(ANSWERS[type], answer)) throw new StepError("it sent drover a message that makes no sense");
    return answer as ReturnType<Calls[Name]>;
  }

  /** Ends the runner and everything that the run started. */
  async end(graceMs: number = GRACE_MS): Promise<void> {
    this.unheard = undefined;
    this.child.kill("SIGKILL");
    await this.child.exited;
    const groups = [this.child.pid, ...this.commandGroups];
    await endProcesses({ groups, marker: `${markerVariable(this.options.runId)}=` }, graceMs);
    const gaveUp = Promise.withResolvers<void>();
    using _limit = after(200, gaveUp.resolve);
    await Promise.race([this.outputSaved, gaveUp.promise]);
  }

  /** In macOS's sandbox the runner can end only its commands' groups, since it cannot list processes. */
  private endStrays(index: number): Promise<void> {
    return endProcesses({ groups: [], marker: stepMarker(markerVariable(this.options.runId), index) });
  }

  private send(message: object): void {
    this.unheard?.push(message);
    try {
      this.child.send(message);
    } catch {
      // It has just quit, which `exited` reports.
    }
  }

  private receive(message: unknown): void {
    // A library that finds a channel open may well send "ready" down it.
    if (!v.is(fromRunnerSchema, message)) return;
    this.unheard = undefined;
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
  private async saveOutput(child: Child): Promise<void> {
    const log = new BoundedLog(join(this.options.logDir, "other.log"));
    const save = async (stream: ReadableStream<Uint8Array>): Promise<void> => {
      for await (const chunk of stream) {
        if (this.unheard && Buffer.from(chunk).includes("bwrap: ")) this.sandboxFailed = true;
        log.write(chunk);
      }
    };
    await Promise.allSettled([save(child.stdout), save(child.stderr)]);
    log.flush();
  }
}
