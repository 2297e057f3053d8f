import type { Prices } from "../../config/agent-settings.ts";
import { type Exit, exitMessage, type FailedAttempt, type Transcript } from "../adapter.ts";
import type { Usage } from "../agent.ts";
import { jsonLines } from "../lines.ts";
import { ASSUMED_PRICES, addUsage, amount, NO_USAGE, priced, reportedUsage } from "../usage.ts";

interface Event {
  type?: string;
  subtype?: string;
  session_id?: string;
  message?: { id?: string; usage?: unknown };
  is_error?: boolean;
  terminal_reason?: string;
  result?: string;
  errors?: string[];
  structured_output?: unknown;
  /** Unlike `usage`, this includes the request that passed the cap. */
  modelUsage?: Record<string, Record<string, unknown>>;
}

function totalOf(result: Event): Usage {
  const byModel = Object.values(result.modelUsage ?? {}).map((model) => ({
    inputTokens: amount(model.inputTokens),
    outputTokens: amount(model.outputTokens),
    cacheReadTokens: amount(model.cacheReadInputTokens),
    cacheWriteTokens: amount(model.cacheCreationInputTokens),
    costUsd: amount(model.costUSD),
  }));
  return byModel.reduce(addUsage, NO_USAGE);
}

/** Reads `--output-format stream-json`. With no `prices`, claude's own figure is the cost. */
export class ClaudeTranscript implements Transcript {
  session: string | undefined;
  private started = false;
  private result: Event | undefined;
  /** A message is reported once for each of its blocks. */
  private readonly messages = new Map<string | undefined, Usage>();

  constructor(
    private readonly prices: Prices | undefined,
    private readonly keepsSession: boolean,
  ) {}

  readonly read: (text: string) => void = jsonLines<Event>((event) => {
    this.started = true;
    if (this.keepsSession) this.session ??= event.session_id;
    if (event.type === "assistant") this.messages.set(event.message?.id, reportedUsage(event.message?.usage));
    if (event.type === "result") this.result = event;
  });

  finished(): boolean {
    return this.result !== undefined;
  }

  usage(): Usage {
    const usage = this.result ? totalOf(this.result) : [...this.messages.values()].reduce(addUsage, NO_USAGE);
    return this.result && !this.prices ? usage : priced(usage, this.prices ?? ASSUMED_PRICES);
  }

  /** claude enforces the cap itself where its figure is the cost. */
  get capsItself(): boolean {
    return !this.prices;
  }

  outcome(exit: Exit): { text: string } | FailedAttempt {
    const { result } = this;
    if (!result) return { failure: this.started ? "no-answer" : "unavailable", message: exitMessage(exit) };
    const message = result.errors?.join("; ") || result.result || result.subtype || "";
    if (result.subtype === "error_max_budget_usd") return { failure: "budget", message };
    // A refusal by the API has the subtype `success`.
    if (result.terminal_reason === "api_error") return { failure: "provider", message };
    if (result.is_error || result.subtype !== "success") {
      return { failure: /^sandbox required/i.test(message) ? "unavailable" : "no-answer", message };
    }
    if (exit.code) return { failure: "no-answer", message: exitMessage(exit) };
    return { text: result.structured_output ? JSON.stringify(result.structured_output) : (result.result ?? "") };
  }
}
