import type { AnyMessage, PromptResponse, SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { AgentAttempt, AgentSetup, Exit, FailedAttempt, Transcript } from "../adapter.ts";
import type { Usage } from "../agent.ts";
import { type JsonObject, ownAnswer, parseObject } from "../answer.ts";
import { lines, MOST_OUTPUT, TOO_MUCH_OUTPUT } from "../lines.ts";
import { failedExit } from "../own-program.ts";
import { addUsage, amount, NO_USAGE, presumedUsage, priced } from "../usage.ts";
import { type Call, callAfter } from "./permissions.ts";

/** Reads an ACP agent's stdout. It keeps what the updates say, in their order, and hands the other messages on. */
export class AcpTranscript implements Transcript {
  onMessage: (message: AnyMessage) => void = () => {};
  /** Resolves once nothing more is to be said. */
  readonly ending: Promise<void>;
  private readonly end: () => void;
  private ended: { failed?: FailedAttempt } | undefined;
  /** What it has said since its last tool call. */
  private text = "";
  private lastChunk = "";
  private log = "";
  private streaming: string | undefined;
  private readonly calls = new Map<string, Call>();
  private tokens = NO_USAGE;
  private costUsd = 0;
  private promptedAt: number | undefined;
  private isAtWork = false;
  private hasWorked = false;

  constructor(
    private readonly attempt: AgentAttempt,
    private readonly setup: AgentSetup,
  ) {
    ({ promise: this.ending, resolve: this.end } = Promise.withResolvers<void>());
  }

  readonly read: (text: string) => void = lines(
    (line) => {
      const message = parseObject(line);
      if (message?.method === "session/update" && this.follow(Object(Object(message.params).update))) return;
      this.note(line);
      if (message?.jsonrpc === "2.0" && message.method !== "session/update") this.onMessage(message as AnyMessage);
    },
    () => this.finish(TOO_MUCH_OUTPUT),
  );

  note(line: string): void {
    this.log += `${this.streaming ? "\n" : ""}${line}\n`;
    this.streaming = undefined;
  }

  takeLog(): string {
    const { log } = this;
    this.log = "";
    return log;
  }

  /** All that is known of a call, with what `update` adds. */
  call(update: ToolCallUpdate): Call {
    return callAfter(this.calls.get(update.toolCallId), update);
  }

  beginTurn(): void {
    this.promptedAt ??= performance.now();
    this.isAtWork = true;
    this.text = "";
  }

  /** Without a response, the turn ended in an error. `usage` is a draft of the protocol. */
  endTurn(response?: PromptResponse & { usage?: JsonObject }): void {
    const usage = response?.usage;
    // A turn that is cancelled was cut off, and may have cost more than it says.
    this.isAtWork = response?.stopReason === "cancelled";
    this.hasWorked ||= response !== undefined;
    this.tokens = addUsage(this.tokens, {
      inputTokens: amount(usage?.inputTokens),
      outputTokens: amount(usage?.outputTokens) + amount(usage?.thoughtTokens),
      cacheReadTokens: amount(usage?.cachedReadTokens),
      cacheWriteTokens: amount(usage?.cachedWriteTokens),
      costUsd: 0,
    });
  }

  hasAnswer(): boolean {
    return "answer" in ownAnswer(this.text, this.attempt, this.attempt.jsonSchema);
  }

  finish(failed?: FailedAttempt): void {
    this.ended ??= { failed };
    this.end();
  }

  finished(): boolean {
    return this.ended !== undefined;
  }

  usage(): Usage {
    const { tokens, costUsd, promptedAt = 0 } = this;
    const { prices } = this.setup;
    // An agent that knows no price for its model reports 0.
    if (costUsd > 0) return { ...tokens, costUsd };
    if (prices && tokens.inputTokens + tokens.outputTokens > 0) return priced(tokens, prices);
    if (this.isAtWork && this.attempt.usualUsd !== 0)
      return presumedUsage(this.attempt, performance.now() - promptedAt);
    return this.hasWorked || this.isAtWork ? { ...tokens, costUnknown: true } : tokens;
  }

  outcome(exit: Exit): { text: string } | FailedAttempt {
    if (!this.ended) return failedExit(exit, this.setup.agent);
    // Copilot CLI reports its provider's failure as the last thing that it says.
    const isError = this.lastChunk.startsWith("Error: ") && !this.hasAnswer();
    return this.ended.failed ?? (isError ? { failure: "provider", message: this.lastChunk } : { text: this.text });
  }

  /** Returns whether the update is in the log already. No field of it has been checked. */
  private follow(update: SessionUpdate): boolean {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
      case "agent_thought_chunk":
        return update.content?.type === "text" && this.hear(update.sessionUpdate, String(update.content.text));
      case "tool_call":
      case "tool_call_update":
        if (update.sessionUpdate === "tool_call") this.text = "";
        if (update.status === "completed" || update.status === "failed") this.calls.delete(update.toolCallId);
        else this.calls.set(update.toolCallId, this.call(update));
        return false;
      case "usage_update":
        if (update.cost?.currency === "USD") this.costUsd = Math.max(this.costUsd, amount(update.cost.amount));
        return false;
      default:
        return false;
    }
  }

  /** The log gets the pieces joined, or a key that came in two of them would not be masked. */
  private hear(kind: string, text: string): true {
    if (this.streaming !== kind) this.note(`[${kind === "agent_message_chunk" ? "It says" : "It thinks"}]`);
    this.streaming = kind;
    this.log += text;
    if (kind !== "agent_message_chunk" || !this.isAtWork) return true;
    this.lastChunk = text;
    if (this.text.length + text.length > MOST_OUTPUT) this.finish(TOO_MUCH_OUTPUT);
    else this.text += text;
    return true;
  }
}
