// An agent's commands would inherit its key, its login and its network. So the shells that it finds are stand-ins, and
// each command runs in a sandbox of its own, beside the agent's: macOS cannot start one inside another.
import { type ChildProcess, spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import * as v from "valibot";
import { bunCommand, type Env } from "../../system/exec.ts";
import { endProcesses } from "../../system/processes.ts";
import { confineOffline } from "../../system/sandbox/offline.ts";
import { confinedEnvironment } from "../../system/sandbox/sandbox.ts";
import { makeTempFolder } from "../../system/sandbox/temp.ts";
import { shellWord } from "../../system/text.ts";
import { type AgentAttempt, policyOf, toolsDirOf } from "../adapter.ts";
import { jsonLines } from "../lines.ts";
import { findProgram } from "../run.ts";

const SHELLS = ["bash", "zsh", "sh"];

/** Agents run git by themselves, and git runs what the checkout's `.git/config` names, which an install can write. */
const RELAYED = [...SHELLS, "git"];

/** The folder is entered inside the sandbox, like all else that the agent names. */
const ENTER = ["/bin/sh", "-c", 'cd "$1" && shift && exec "$@"', "sh"];

const toShell = v.union([
  v.object({ argv: v.array(v.string()), cwd: v.string() }),
  /** In base64, and null at its end. */
  v.object({ stdin: v.nullable(v.string()) }),
]);

export type ToShell = v.InferOutput<typeof toShell>;
export type FromShell = { stream: "stdout" | "stderr"; bytes: string } | { code: number };

export class ShellRelay implements Disposable {
  /** What the agent has to read, and must not write. */
  readonly folders: string[];
  /** The one folder besides the checkout that both write. An agent leaves files there for its commands. */
  readonly temp: string;
  private readonly commandsDir: string;
  private readonly socketPath: string;
  private readonly openSign: string;
  private readonly shell: string | undefined;
  private readonly server = createServer((socket) => this.serve(socket));
  private readonly sockets = new Set<Socket>();
  private markers: Env = {};
  private sandbox: { argv: string[]; env: Env } | undefined;

  /** The agent's sandbox must show nothing else of the attempt's scratch folder. */
  constructor(
    private readonly attempt: AgentAttempt,
    private readonly folder: string = join(attempt.scratch, "shells"),
  ) {
    this.commandsDir = join(attempt.scratch, "commands");
    for (const own of [folder, this.commandsDir]) mkdirSync(own);
    this.temp = makeTempFolder(this.commandsDir);
    const sockets = makeTempFolder(folder);
    this.folders = [folder, sockets];
    this.socketPath = join(sockets, "shell");
    this.openSign = join(folder, "open");
    this.shell = RELAYED.filter((name) => this.standIn(name)).find((name) => SHELLS.includes(name));
  }

  /** The agent's environment, so that it leads to the stand-ins. */
  variables(env: Env): Env {
    // A program that is built with Bun unpacks its libraries in BUN_TMPDIR.
    return {
      ...env,
      PATH: `${this.folder}:${env.PATH}`,
      SHELL: this.shell && join(this.folder, this.shell),
      TMPDIR: this.temp,
      BUN_TMPDIR: env.TMPDIR,
    };
  }

  /** Until now the stand-ins run the real program in place, since the agent may be started by a script. */
  open(markers: Env): Promise<void> {
    this.markers = markers;
    writeFileSync(this.openSign, "");
    return new Promise((resolve, reject) => this.server.on("error", reject).listen(this.socketPath, resolve));
  }

  [Symbol.dispose](): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  /** Returns whether there is such a program. */
  private standIn(name: string): boolean {
    const real = findProgram({ program: name });
    if (!real) return false;
    const client = bunCommand(join(import.meta.dir, "shell-client.ts"), this.socketPath, real);
    const script = `#!/bin/sh
[ -e ${shellWord(this.openSign)} ] || exec ${shellWord(real)} "$@"
exec ${client.map(shellWord).join(" ")} "$@"
`;
    writeFileSync(join(this.folder, name), script, { mode: 0o755 });
    return true;
  }

  /** Laid out once, before any command has run. Many jobs run none. */
  private laySandboxOut(): { argv: string[]; env: Env } {
    const own = { ...this.attempt, scratch: this.commandsDir };
    const env = { ...confinedEnvironment(toolsDirOf(own)), ...this.markers, PAGER: "cat" };
    return { env, argv: confineOffline(ENTER, policyOf(own)) };
  }

  private start(socket: Socket, cwd: string, argv: string[]): ChildProcess {
    this.sandbox ??= this.laySandboxOut();
    const [program = "", ...args] = [...this.sandbox.argv, cwd, ...argv];
    const child = spawn(program, args, { cwd: "/", env: this.sandbox.env, detached: true });
    const line = (message: FromShell): string => `${JSON.stringify(message)}\n`;
    for (const stream of ["stdout", "stderr"] as const) {
      const output = child[stream];
      output.on("data", (bytes) => socket.write(line({ stream, bytes: bytes.toString("base64") })) || output.pause());
      socket.on("drain", () => output.resume());
    }
    // A command need not read what it is sent.
    child.stdin.on("error", () => {});
    child.on("error", () => socket.destroy());
    child.on("close", (code) => socket.end(line({ code: code ?? 137 })));
    // The agent ends a command by ending the stand-in.
    socket.on("close", () => {
      if (child.pid && child.exitCode === null && child.signalCode === null) endProcesses({ groups: [child.pid] });
    });
    return child;
  }

  private serve(socket: Socket): void {
    let child: ChildProcess | undefined;
    const read = jsonLines((object) => {
      const message = v.parse(toShell, object);
      if ("argv" in message) child ??= this.start(socket, message.cwd, message.argv);
      else if (message.stdin === null) child?.stdin?.end();
      else child?.stdin?.write(Buffer.from(message.stdin, "base64"));
    });
    this.sockets.add(socket);
    socket.on("close", () => this.sockets.delete(socket));
    socket.on("error", () => socket.destroy());
    socket.setEncoding("utf8").on("data", (text: string) => Promise.try(read, text).catch(() => socket.destroy()));
  }
}
