/** Stands in a command's text for what only a run knows, such as `worktree` or `ports.db`. */
export function placeholder(name: string): string {
  return `\${{ ${name} }}`;
}

/** A step of CI, or a check: a command with its folder and variables. */
export interface ShellTask {
  name: string;
  /** `["bash", "-e", "-c", text]` is written as a `script`. */
  argv: string[];
  /** The same command as shell text, for telling what it does. */
  script: string;
  /** Relative to the root, which is ".", or beginning with a placeholder. */
  cwd: string;
  env: Record<string, string>;
  timeoutMinutes?: number;
  /** Set where a later task uses its outputs. */
  id?: string;
}

export function command(name: string, argv: string[], cwd: string, env: Record<string, string> = {}): ShellTask {
  return { name, argv, script: argv.join(" "), cwd, env };
}

/** `needs` refers to checks by name, so no two may share one. */
export function unusedName(wanted: string, taken: readonly string[]): string {
  let name = wanted;
  for (let count = 2; taken.includes(name); count++) name = `${wanted} (${count})`;
  return name;
}

const textOf = ({ argv, cwd, env }: ShellTask): string => [...argv, cwd, ...Object.values(env)].join("\n");

/** Whether it may use what another job hands on. */
export function receives(task: ShellTask): boolean {
  return /\$\{\{ (shared|outputs\.)/.test(textOf(task));
}

export function provides(task: ShellTask): boolean {
  return task.id !== undefined || textOf(task).includes("${{ shared");
}
