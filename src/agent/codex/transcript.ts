import { closeSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import type { Prices } from "../../config/agent-settings.ts";
import { namesIn } from "../../system/files.ts";
import { type Exit, exitMessage, type FailedAttempt, type Transcript } from "../adapter.ts";
import type { Usage } from "../agent.ts";
import { jsonLines } from "../lines.ts";
import { amount, NO_USAGE, priced } from "../usage.ts";

interface Tokens {
  input_tokens?: number;
  cached_input_tokens?: number;
  output_tokens?: number;
}

interface Event {
  type?: string;
  thread_id?: string;
  item?: { type?: string; text?: string };
  error?: { message?: string };
  usage?: Tokens;
  payload?: { info?: { total_token_usage?: Tokens } };
}

const buffer = Buffer.allocUnsafe(1 << 16);

/** codex files its record of a conversation under year, month and day. */
function findRecord(home: string, thread: string): string | undefined {
  let folder = join(home, "sessions");
  for (let depth = 0; depth < 3; depth++) {
    const numbered = namesIn(folder).filter((name) => /^\d+$/.test(name));
    folder = join(folder, numbered.sort().at(-1) ?? "");
  }
  const name = namesIn(folder).find((candidate) => candidate.endsWith(`${thread}.jsonl`));
  return name && join(folder, name);
}

/** Reads `codex exec --json`. That reports tokens only at the end, so meanwhile they come from codex's own record. */
export class CodexTranscript implements Transcript {
  private thread: string | undefined;
  private last: Event | undefined;
  private messages: string[] = [];
  private tokens: Tokens = {};
  private record: string | undefined;
  private recordRead = 0;

  constructor(
    private readonly home: string,
    private readonly prices: Prices,
    private readonly keepsSession: boolean,
  ) {}

  get session(): string | undefined {
    return this.keepsSession ? this.thread : undefined;
  }

  readonly read: (text: string) => void = jsonLines<Event>((event) => {
    const { type, item } = event;
    this.thread ??= event.thread_id;
    if (type === "turn.completed" || type === "turn.failed") this.last = event;
    if (type !== "item.completed") return;
    if (item?.type === "agent_message") this.messages.push(item.text ?? "");
    // What it said before it went on working was not its answer.
    else if (item?.type === "command_execution" || item?.type === "file_change") this.messages = [];
  });

  private readonly readRecord: (text: string) => void = jsonLines<Event>(({ payload }) => {
    this.tokens = payload?.info?.total_token_usage ?? this.tokens;
  });

  private followRecord(): void {
    this.record ??= this.thread && findRecord(this.home, this.thread);
    if (!this.record || Bun.file(this.record).size <= this.recordRead) return;
    const file = openSync(this.record, "r");
    for (let length = 1; length > 0; this.recordRead += length) {
      length = readSync(file, buffer, 0, buffer.length, this.recordRead);
      this.readRecord(buffer.toString("latin1", 0, length));
    }
    closeSync(file);
  }

  finished(): boolean {
    return this.last !== undefined;
  }

  usage(): Usage {
    this.followRecord();
    const tokens = this.last?.usage ?? this.tokens;
    const cacheReadTokens = amount(tokens.cached_input_tokens);
    const inputTokens = amount(amount(tokens.input_tokens) - cacheReadTokens);
    return priced(
      { ...NO_USAGE, inputTokens, cacheReadTokens, outputTokens: amount(tokens.output_tokens) },
      this.prices,
    );
  }

  outcome(exit: Exit): { text: string } | FailedAttempt {
    if (!this.last) return { failure: this.thread ? "no-answer" : "unavailable", message: exitMessage(exit) };
    if (this.last.type === "turn.failed") return { failure: "provider", message: this.last.error?.message ?? "" };
    return exit.code ? { failure: "no-answer", message: exitMessage(exit) } : { text: this.messages.join("\n") };
  }
}
