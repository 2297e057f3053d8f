import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { shownLog } from "../../system/text.ts";

const BLOCK_BYTES = 48 << 10;
const LONGEST_LINE = 4096;
const NEWLINE = 10;

/** Bytes of a log, from one offset up to another. */
export interface Span {
  from: number;
  to: number;
}

/** A log of any length, read a piece at a time. */
export class LogFile implements Disposable {
  readonly size: number;
  private readonly file: number;

  constructor(path: string) {
    // A running check can swap its log for a link or a pipe.
    this.file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    this.size = fstatSync(this.file).size;
  }

  text(span: Span): string {
    return shownLog(this.bytes(span).toString());
  }

  /** Where to cut, at an offset or soon after: between lines or, in a very long one, between characters. */
  cutNear(offset: number): number {
    if (offset <= 0) return 0;
    if (offset >= this.size) return this.size;
    const bytes = this.bytes({ from: offset, to: offset + LONGEST_LINE });
    const continuesCharacter = (byte: number): boolean => byte >> 6 === 0b10;
    const lineStart = bytes.indexOf(NEWLINE) + 1;
    const characterStart = bytes.findIndex((byte) => !continuesCharacter(byte));
    return offset + (lineStart || (characterStart < 0 ? bytes.length : characterStart));
  }

  /** The span's lines that are not empty. */
  lines(span: Span): (Span & { text: string })[] {
    const bytes = this.bytes(span);
    // In Latin-1 a character's index is its byte's.
    return Array.from(bytes.toString("latin1").matchAll(/[^\r\n]+/g), ({ index, 0: { length } }) => ({
      from: span.from + index,
      to: span.from + index + length,
      text: shownLog(bytes.toString("utf8", index, index + length)),
    }));
  }

  /** The span in pieces. Between them, the process gets on with its other work. */
  async *blocks({ from, to }: Span, backwards: boolean = false): AsyncGenerator<Span> {
    while (from < to) {
      const block = backwards
        ? { from: Math.max(from, this.cutNear(to - BLOCK_BYTES)), to }
        : { from, to: Math.min(to, this.cutNear(from + BLOCK_BYTES)) };
      yield block;
      [from, to] = backwards ? [from, block.from] : [block.to, to];
      await setImmediate();
    }
  }

  [Symbol.dispose](): void {
    closeSync(this.file);
  }

  private bytes({ from, to }: Span): Buffer {
    const bytes = Buffer.allocUnsafe(Math.max(0, to - from));
    return bytes.subarray(0, bytes.length > 0 ? readSync(this.file, bytes, 0, bytes.length, from) : 0);
  }
}
