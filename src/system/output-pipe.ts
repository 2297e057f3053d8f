import { constants, existsSync, openSync, readSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { BoundedLog } from "./bounded-log.ts";
import { newId } from "./hash.ts";

const LONGEST_PAUSE_MS = 32;
const READS_PER_TURN = 64;
const buffer = Buffer.allocUnsafe(1 << 16);

/**
 * One real pipe for a command's stdout and stderr, so that their lines stay in order. Bun's own pipes are sockets,
 * on which `echo > /dev/stderr` fails. It is polled, so it can be drained exactly and never keeps the process alive.
 */
export class OutputPipe {
  readonly writeEnd: number;
  private readonly readEnd: number;

  constructor(private readonly log: BoundedLog) {
    const path = existsSync(dirname(log.path)) ? `${log.path}.pipe` : join(tmpdir(), `drover-${newId()}.pipe`);
    Bun.spawnSync(["mkfifo", path], { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } });
    this.readEnd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    this.writeEnd = openSync(path, constants.O_WRONLY);
    rmSync(path);
    this.poll(1);
  }

  /** Moves what has been written so far to the log. Returns whether there was anything. */
  drain(): boolean {
    let reads = 0;
    try {
      for (; reads < READS_PER_TURN; reads++) this.log.write(buffer.subarray(0, readSync(this.readEnd, buffer)));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
    }
    return reads > 0;
  }

  private poll(pauseMs: number): void {
    const next = (): void => this.poll(this.drain() ? 0 : Math.min(pauseMs * 2 || 1, LONGEST_PAUSE_MS));
    if (pauseMs === 0) setImmediate(next);
    else setTimeout(next, pauseMs).unref();
  }
}
