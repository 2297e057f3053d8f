import type { Env } from "./exec.ts";

// Holds on to the last line that it was sent. If its input ends without "done", its parent has died.
const SCRIPT = 'while read -r line; do [ "$line" = done ] && exit; last=$line; done; exec "$@" $last';

/** A shell that waits beside this process and runs `rescue` if it is killed. It costs a millisecond. */
export class Watchdog {
  private readonly shell: Bun.Subprocess<"pipe", "ignore", "ignore">;

  constructor(rescue: string[], env: Env, cwd: string = "/") {
    this.shell = Bun.spawn(["/bin/sh", "-c", SCRIPT, "drover-watchdog", ...rescue], {
      cwd,
      env,
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    });
    this.shell.unref();
  }

  /** Sets the numbers that `rescue` gets as its last arguments. */
  remember(numbers: readonly number[]): void {
    this.tell(numbers.filter(Number.isInteger).join(" "));
  }

  dismiss(): void {
    this.tell("done");
    this.shell.stdin.end();
  }

  private tell(line: string): void {
    if (this.shell.exitCode !== null || this.shell.signalCode !== null) return;
    this.shell.stdin.write(`${line}\n`);
    this.shell.stdin.flush();
  }
}
