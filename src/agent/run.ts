import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import { mask, maskData } from "../config/mask.ts";
import { BoundedLog } from "../system/bounded-log.ts";
import { messageOf, unreachableCase } from "../system/errors.ts";
import { remove } from "../system/files.ts";
import { configDir, expandHome } from "../system/paths.ts";
import { formatDuration, printable } from "../system/text.ts";
import type { Adapter, AgentAttempt, FailedAttempt, Launch } from "./adapter.ts";
import type { AgentFailure, AgentJob, AgentReply, Usage } from "./agent.ts";
import { ownAnswer } from "./answer.ts";
import { runProcess } from "./process.ts";
import { addUsage, NO_USAGE } from "./usage.ts";

const WORTH_ANOTHER_TRY: readonly AgentFailure[] = ["no-answer", "provider"];

/** A relative path starts at the user's settings: from the checkout, it would run the branch's code. */
export function findProgram({ program }: Pick<Adapter, "program">): string | undefined {
  const path = expandHome(program);
  const PATH = process.env.PATH?.split(":").filter((folder) => folder.startsWith("/"));
  return Bun.which(path.includes("/") ? resolve(configDir(), path) : path, { PATH: PATH?.join(":") }) ?? undefined;
}

export function notFound({ program, install }: Adapter): string {
  return `${program} was not found. ${install}`;
}

function failed(failure: FailedAttempt, usage: Usage = NO_USAGE, session?: string): AgentReply<never> {
  return { ok: false, ...failure, usage, session };
}

async function tryOnce<Answer>(adapter: Adapter, job: AgentJob<Answer>, log: BoundedLog): Promise<AgentReply<Answer>> {
  if (job.signal.aborted) return failed({ failure: "interrupted", message: "" });
  if (job.limits.budgetUsd <= 0) return failed({ failure: "budget", message: "" });
  if (job.limits.timeoutMs <= 0) return failed({ failure: "timeout", message: "" });
  const program = findProgram(adapter);
  if (!program) return failed({ failure: "unavailable", message: notFound(adapter) });

  // claude refuses a schema that names its draft.
  const { $schema: _draft, ...jsonSchema } = toJsonSchema(job.schema, { errorMode: "ignore", typeMode: "input" });
  // Beside the log, so that what a crash leaves goes when the log does.
  const scratch = realpathSync(mkdtempSync(`${job.logPath}.`));
  using _scratch = { [Symbol.dispose]: () => remove(scratch) };
  const asked = { prompt: job.prompt, input: job.input };
  const safe = await maskData(asked, { holder: job.holder, known: adapter.secrets });
  const attempt: AgentAttempt = { ...job, ...safe, program, jsonSchema, scratch };
  let launch: Launch;
  try {
    launch = adapter.launch(attempt);
  } catch (error) {
    return failed({ failure: "unavailable", message: messageOf(error) });
  }
  const ended = await runProcess(launch, attempt, log, adapter.secrets);
  if ("failure" in ended) return failed(ended);

  const { transcript } = launch;
  const outcome = ended.stopped ? { failure: ended.stopped, message: "" } : transcript.outcome(ended);
  const [usage, session] = [transcript.usage(), transcript.session];
  if ("failure" in outcome) return failed(outcome, usage, session);
  const extracted = ownAnswer(outcome.text, { ...job, ...safe }, jsonSchema);
  if ("problem" in extracted) return failed({ failure: "no-answer", message: extracted.problem }, usage, session);
  return { ok: true, answer: extracted.answer, usage, session };
}

function explain({ failure, message }: FailedAttempt, { limits }: AgentJob<unknown>): string {
  switch (failure) {
    case "timeout":
      return `The agent gave no answer within ${formatDuration(limits.timeoutMs)}.`;
    case "budget":
      return `The agent reached its cap of $${limits.budgetUsd.toFixed(2)}.`;
    case "interrupted":
      return "The agent was interrupted.";
    case "unavailable":
      return `The agent cannot run: ${message}`;
    case "provider":
      return `The agent's provider failed: ${message}`;
    case "no-answer":
      return `The agent gave no usable answer: ${message}`;
    default:
      return unreachableCase(failure);
  }
}

/** Runs a job, and once more if that could help. Both tries share the job's limits. */
export async function runJob<Answer>(adapter: Adapter, job: AgentJob<Answer>): Promise<AgentReply<Answer>> {
  mkdirSync(dirname(job.logPath), { recursive: true });
  const log = new BoundedLog(job.logPath);
  using _flush = { [Symbol.dispose]: () => log.flush() };
  const deadline = performance.now() + job.limits.timeoutMs;
  const safe = (text: string): string => printable(mask(text, adapter.secrets)).slice(0, 1000);

  let reply = await tryOnce(adapter, job, log);
  if (!reply.ok && WORTH_ANOTHER_TRY.includes(reply.failure)) {
    const first = reply;
    log.write(`\n[drover: trying again. ${safe(explain(first, job))}]\n`);
    const note = `\n\nAn earlier try failed: ${safe(first.message)}\nAnswer with exactly one JSON object that fits the schema.\n`;
    const prompt = first.failure === "no-answer" ? job.prompt + note : job.prompt;
    const limits = { timeoutMs: deadline - performance.now(), budgetUsd: job.limits.budgetUsd - first.usage.costUsd };
    const onUsage = (usage: Usage): void => job.onUsage?.(addUsage(first.usage, usage));
    const second = await tryOnce(adapter, { ...job, prompt, limits, onUsage }, log);
    reply = { ...second, usage: addUsage(first.usage, second.usage), session: second.session ?? first.session };
  }
  if (reply.ok) return reply;
  const message = safe(explain(reply, job));
  log.write(`\n[drover: ${message}]\n`);
  return { ...reply, message };
}
