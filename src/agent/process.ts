import type { BoundedLog } from "../system/bounded-log.ts";
import { messageOf } from "../system/errors.ts";
import { newId } from "../system/hash.ts";
import { after, onAbort } from "../system/interrupt.ts";
import { endProcesses } from "../system/processes.ts";
import { masked } from "../system/redact.ts";
import { Watchdog } from "../system/watchdog.ts";
import type { AgentAttempt, Exit, FailedAttempt, Launch } from "./adapter.ts";

/** How long a program that has answered may stay silent before it is ended. */
const LINGER_MS = 3000;
const WATCH_MS = 100;
const DRAIN_MS = 500;

export interface Ended extends Exit {
  stopped?: "timeout" | "budget" | "interrupted";
}

/** Copies what `onText` makes of a stream to the log, holding back an end that could be the start of a key. */
async function follow(
  stream: ReadableStream<Uint8Array>,
  log: BoundedLog,
  secrets: string[],
  onText: (text: string) => string,
): Promise<void> {
  const decoder = new TextDecoder();
  const longest = Math.max(0, ...secrets.map((secret) => secret.length));
  let held = "";
  for await (const bytes of stream) {
    const text = onText(decoder.decode(bytes, { stream: true }));
    held = masked(held + text, secrets);
    const safe = Math.max(held.lastIndexOf("\n") + 1, held.length - longest);
    log.write(held.slice(0, safe));
    held = held.slice(safe);
  }
  log.write(held);
}

/** Runs an agent program within the attempt's limits. None of its processes outlives the call, or drover. */
export async function runProcess(
  { argv, env, transcript, dialogue }: Launch,
  attempt: AgentAttempt,
  log: BoundedLog,
  secrets: string[],
): Promise<Ended | FailedAttempt> {
  // Jobs that run side by side may share the caller's marker, so this one needs its own too.
  const ownMarker = `DROVER_JOB_${newId()}`;
  const [marker = "", value] = attempt.marker.split("=");
  const markers = { [marker]: value || "agent", [ownMarker]: "1" };
  let child: Bun.Subprocess<Buffer | "pipe", "pipe", "pipe">;
  try {
    child = Bun.spawn(argv, {
      cwd: attempt.worktree,
      env: { ...env, ...markers },
      stdio: [dialogue ? "pipe" : Buffer.from(attempt.prompt), "pipe", "pipe"],
      detached: true,
    });
  } catch (error) {
    return { failure: "unavailable", message: `it could not be started: ${messageOf(error)}` };
  }
  const watchdog = new Watchdog(["/bin/sh", "-c", "kill -TERM $1; sleep 2; kill -KILL $1", "sh"], {
    PATH: "/usr/bin:/bin",
  });
  watchdog.remember([-child.pid]);

  await using _dialogue = dialogue;
  const end = Promise.withResolvers<Omit<Ended, "stderr">>();
  const stop = (stopped?: Ended["stopped"]): void => end.resolve({ code: undefined, stopped });
  let stderr = "";
  let heardAt: number | undefined;
  const drained = Promise.all([
    follow(child.stdout, log, secrets, (text) => {
      heardAt = performance.now();
      transcript.read(text);
      return dialogue?.takeLog() ?? text;
    }),
    follow(child.stderr, log, secrets, (text) => {
      stderr = (stderr + text).slice(-4000);
      return text;
    }),
  ]);
  drained.catch(end.reject);
  child.exited.then((code) => end.resolve({ code }));
  dialogue?.hold(child.stdin as Bun.FileSink, markers).then(() => stop(), end.reject);

  using _interrupt = onAbort(attempt.signal, () => stop("interrupted"));
  using _timeLimit = after(attempt.limits.timeoutMs, () => stop(transcript.finished() ? undefined : "timeout"));
  const look = (): void => {
    const usage = transcript.usage();
    attempt.onUsage?.(usage);
    const overCap = !transcript.capsItself && usage.costUsd > attempt.limits.budgetUsd;
    if (overCap && !transcript.finished()) stop("budget");
    if (heardAt === undefined || performance.now() - heardAt < LINGER_MS) return;
    heardAt = undefined;
    if (transcript.finished()) stop();
  };
  // An agent whose spending cannot be booked does not go on.
  const watch = setInterval(() => Promise.try(look).catch(end.reject), WATCH_MS);

  const ended = await end.promise.finally(async () => {
    clearInterval(watch);
    await Promise.race([dialogue?.cancel(), child.exited]);
    await endProcesses({ groups: [child.pid], marker: `${ownMarker}=` });
    watchdog.dismiss();
  });
  // A process that left its group and cleared its environment could hold the pipes open for ever.
  const gaveUp = Promise.withResolvers<void>();
  using _drainLimit = after(DRAIN_MS, gaveUp.resolve);
  await Promise.race([drained, gaveUp.promise]);
  return { ...ended, stderr };
}
