import { appendFileSync } from "node:fs";

const HEAD_BYTES = 4 << 20;
const TAIL_BYTES = 4 << 20;

/** A log file that keeps its first and last 4 MB, in flat memory, however much is written. */
export class BoundedLog {
  private headLeft = HEAD_BYTES;
  private ring: Buffer | undefined;
  private pastHead = 0;

  constructor(readonly path: string) {}

  write(data: string | Uint8Array): void {
    let bytes = typeof data === "string" ? Buffer.from(data) : data;
    if (this.headLeft > 0) {
      const head = bytes.subarray(0, this.headLeft);
      this.append(head);
      this.headLeft -= head.length;
      bytes = bytes.subarray(head.length);
    }
    while (bytes.length > 0) {
      this.ring ??= Buffer.allocUnsafe(TAIL_BYTES);
      const at = this.pastHead % TAIL_BYTES;
      const part = bytes.subarray(0, TAIL_BYTES - at);
      this.ring.set(part, at);
      this.pastHead += part.length;
      bytes = bytes.subarray(part.length);
    }
  }

  /** Writes out the end, which is held in memory until now. */
  flush(): void {
    if (!this.ring) return;
    const dropped = this.pastHead - TAIL_BYTES;
    const at = this.pastHead % TAIL_BYTES;
    if (dropped > 0) this.append(`\n[drover left out ${dropped} bytes here]\n`);
    if (dropped >= 0) this.append(this.ring.subarray(at));
    this.append(this.ring.subarray(0, at));
    this.ring = undefined;
    this.pastHead = 0;
  }

  /** A log whose folder has been deleted takes nothing, so that teardowns still run and an agent is still booked. */
  private append(data: string | Uint8Array): void {
    try {
      appendFileSync(this.path, data);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    }
  }
}
