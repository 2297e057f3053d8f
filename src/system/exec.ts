export type Env = Record<string, string | undefined>;

export interface Captured {
  exitCode: number;
  stdout: string;
  stderr: string;
}

export interface CaptureOptions {
  cwd?: string;
  env?: Env;
  stdin?: string;
  signal?: AbortSignal;
  timeout?: number;
  /** The program is killed once it has printed this many bytes. */
  maxBuffer?: number;
  /** It gets only the time that other programs leave. */
  lowPriority?: boolean;
}

/** The shell's exit code for a program that cannot be started. */
export const NOT_STARTED = 127;

/** Runs a program to its end. It never throws: a program that cannot be started gives 127. */
export async function capture(argv: readonly string[], options: CaptureOptions = {}): Promise<Captured> {
  const { stdin, env = process.env, lowPriority, ...rest } = options;
  try {
    const child = Bun.spawn([...(lowPriority ? ["nice", "-n", "19"] : []), ...argv], {
      ...rest,
      env,
      stdin: stdin === undefined ? "ignore" : Buffer.from(stdin),
      stdout: "pipe",
      stderr: "pipe",
    });
    const [stdout, stderr, exitCode] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    return { exitCode, stdout, stderr };
  } catch (error) {
    return { exitCode: NOT_STARTED, stdout: "", stderr: (error as Error).message };
  }
}

/** Runs a script on this Bun. The flags keep it from loading a folder's `.env` and `bunfig.toml` preloads. */
export function bunCommand(script: string, ...args: string[]): string[] {
  return [process.execPath, "--no-env-file", "--no-install", "--config=/dev/null", script, ...args];
}

/** Starts a program that outlives this process, its terminal and its pipes. */
export function startDetached(argv: string[], place: { cwd: string; env: Env }): void {
  Bun.spawn(argv, { ...place, stdio: ["ignore", "ignore", "ignore"], detached: true }).unref();
}

/** What a folder takes on disk; 0 if it is not there. */
export async function kilobytesIn(folder: string): Promise<number> {
  return Number.parseInt((await capture(["du", "-sk", folder])).stdout, 10) || 0;
}
