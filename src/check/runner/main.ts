// The child process that loads a repository's config and runs its functions and commands. It holds no token.

import { messageOf } from "../../system/errors.ts";
import { endProcesses, GRACE_MS, markerVariable } from "../../system/processes.ts";
import { stamp } from "../../system/stamp.ts";
import { ConfigError } from "../config/plan.ts";
import type { FromRunner } from "./messages.ts";
import type { ToRunner } from "./protocol.ts";
import { RunnerSession, SETUP } from "./session.ts";
import { Cancelled, currentStep, type Step } from "./step.ts";

type Call = Exclude<ToRunner, { type: "cancel" }>;

const runId = process.argv[2] ?? "";
const exit = process.exit.bind(process);
const channel = process.channel as { ref(): void; unref(): void } | undefined;
const open = new Map<number, Step | undefined>();
// `process.exit` reports its error and then throws it, which must not count twice.
let exitError: Error | undefined;
let quitting = false;
let commandGroups: number[] = [];
let session: RunnerSession | undefined;

stamp(`${markerVariable(runId)}=runner`);

function send(message: FromRunner): void {
  if (process.connected) process.send?.(message);
}

function settle(id: number, outcome: { value: unknown } | { error: unknown }): void {
  const step = open.get(id);
  if (!open.delete(id)) return;
  if (open.size === 0) channel?.ref();
  step?.flush();
  if ("value" in outcome) send({ type: "answer", id, value: outcome.value });
  else
    send({
      type: "failure",
      id,
      message: messageOf(outcome.error),
      invalidConfig: outcome.error instanceof ConfigError,
    });
}

function reportGroups(groups: number[]): void {
  commandGroups = groups;
  send({ type: "groups", groups });
}

async function tearDown(): Promise<void> {
  await session?.teardown();
  // macOS's sandbox does not take its processes with it, and drover signals no group that sandboxed code names.
  if (process.platform === "darwin") await endProcesses({ groups: commandGroups });
}

async function perform(call: Call): Promise<unknown> {
  if (call.type === "load") {
    const { root, file, site } = call.request;
    process.chdir(root);
    const { loadConfig } = await import("./load.ts");
    const { config, plan } = await loadConfig(root, file);
    session = new RunnerSession({ plan, config, site }, markerVariable(runId), reportGroups);
    return plan;
  }
  if (call.type === "adopt") {
    session = new RunnerSession({ ...call.request, config: session?.config }, markerVariable(runId), reportGroups);
    return null;
  }
  if (call.type === "ping") return session?.ping();
  if (call.type === "teardown") return tearDown();
  if (call.type === "prepare") return session?.prepare(call.request);
  if (call.type === "setup") return session?.setup(call.request.place);
  if (call.type === "key" || call.type === "skip") return session?.[call.type](call.request.index, call.request.place);
  return session?.[call.type](call.request.index, call.request.place);
}

function begin(call: Call): void {
  // Left unanswered, the call fails when this process ends.
  if (quitting) return;
  open.set(call.id, session?.step("index" in call.request ? (call.request.index as number) : SETUP));
  // With only the call keeping this process alive, `beforeExit` tells of a promise that can never settle.
  channel?.unref();
  perform(call).then(
    (value) => settle(call.id, { value }),
    (error) => settle(call.id, { error }),
  );
}

/** Answers only once the step's processes are gone. A function that ignores its signal is left behind. */
async function cancel(id: number): Promise<void> {
  const step = open.get(id);
  if (!open.delete(id)) return;
  channel?.ref();
  await step?.cancel();
  open.set(id, step);
  settle(id, { error: new Error("Cancelled") });
}

/** An error that no call awaits fails every call under way, or else the whole run. In a teardown it is only logged. */
function failOpenCalls(error: unknown): void {
  if (error instanceof Cancelled || (exitError && error === exitError)) return;
  session?.setups.halt();
  if (session?.setups.tearingDown) {
    session.setups.logFailure(error);
  } else if (open.size > 0) {
    for (const id of [...open.keys()]) settle(id, { error });
  } else {
    console.error(error);
    quit(1);
  }
}

async function quit(code: number): Promise<void> {
  quitting = true;
  const calls = session?.setups.tearingDown ? [] : [...open.keys()];
  await Promise.race([Promise.all(calls.map(cancel)), Bun.sleep(GRACE_MS * 2)]);
  await tearDown();
  exit(code);
}

process.exit = (code) => {
  const error = new Error(`it called process.exit(${code ?? ""}), which would have ended the run`);
  failOpenCalls(error);
  exitError = error;
  throw error;
};

for (const method of ["log", "info", "debug", "warn", "error"] as const) {
  const print = console[method];
  console[method] = (...values: unknown[]): void => {
    const step = currentStep.getStore();
    if (step) step.write(require("node:util").format(...values));
    else print(...values);
  };
}

process.on("message", (message: ToRunner) => (message.type === "cancel" ? cancel(message.id) : begin(message)));
process.on("beforeExit", () => {
  const error = new Error("it waits on a promise that can never settle");
  const tearingDown = session?.setups.tearingDown;
  if (tearingDown) session?.setups.abandonTeardown(error);
  else if (open.size > 0) failOpenCalls(error);
  // Gives the loop something to do, so that it notices the channel again.
  if (process.connected || tearingDown) setTimeout(() => {}, 1);
});
process.on("uncaughtException", failOpenCalls);
process.on("unhandledRejection", failOpenCalls);
process.on("disconnect", () => quit(0));
