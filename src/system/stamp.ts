// A process can leave its session and overwrite its environment, as daemons do. On Linux its marker is therefore also
// kept as a number in its limit on file locks, which every child inherits, /proc shows, and the kernel no longer applies.

import { digest } from "./hash.ts";

const RLIMIT_LOCKS = 10;

type LimitCall = (resource: number, softAndHard: BigUint64Array) => number;

let libc: Record<"getrlimit" | "setrlimit", LimitCall> | undefined;

function loadLibc(): typeof libc {
  const call = { args: ["i32", "ptr"], returns: "i32" };
  try {
    // musl answers to this name too.
    return require("bun:ffi").dlopen("libc.so.6", { getrlimit: call, setrlimit: call }).symbols;
  } catch {
    // With its JIT turned off Bun can call no library, which must not fail every check.
    return undefined;
  }
}

function digitsOf(text: string, count: number): string {
  return BigInt(`0x${digest(text)}`)
    .toString()
    .slice(-count);
}

/** As with markers, that of `NAME=` is the start of that of each `NAME=value`. */
export function stampOf(marker: string): string {
  const [name = "", value] = marker.split("=");
  return `1${digitsOf(name, 12)}${value ? digitsOf(value, 6) : ""}`;
}

/** Stamps this process, and so all that it starts from now on, with `NAME=value` or with nothing. Disposing undoes it. */
export function stamp(marker: string | undefined): Disposable | undefined {
  if (process.platform !== "linux") return undefined;
  libc ??= loadLibc();
  if (!libc) return undefined;
  const { getrlimit, setrlimit } = libc;
  const before = new BigUint64Array(2);
  if (getrlimit(RLIMIT_LOCKS, before) !== 0) return undefined;
  const [, hard = 0n] = before;
  setrlimit(RLIMIT_LOCKS, BigUint64Array.of(marker ? BigInt(stampOf(marker)) : hard, hard));
  return { [Symbol.dispose]: () => void setrlimit(RLIMIT_LOCKS, before) };
}
