import * as acp from "@agentclientprotocol/sdk";
import { messageOf } from "../../system/errors.ts";
import type { Env } from "../../system/exec.ts";
import { after } from "../../system/interrupt.ts";
import { eventually } from "../../system/processes.ts";
import { someOf } from "../../system/text.ts";
import type { Dialogue, FailedAttempt } from "../adapter.ts";
import { isFallbackModel } from "./known-programs.ts";
import { type Bounds, isAllowed, optionFor } from "./permissions.ts";
import type { ShellRelay } from "./shell-relay.ts";
import type { AcpTranscript } from "./transcript.ts";

/** Long enough for `npx` to fetch the agent. */
const GREETING_MS = 120_000;
const MOMENT_MS = 500;
const LOGIN_REQUIRED = -32000;

/** Some agents end their turn at a refusal. */
const GO_ON = "That tool call is not allowed in this job. Go on without it, and end with the JSON answer.";
const MOST_TURNS = 20;

export interface Topic {
  /** Without one, it only opens a session, which costs nothing. */
  prompt: string | undefined;
  model: string | undefined;
  bounds: Bounds;
  relay: ShellRelay | undefined;
}

function unavailable(message: string): FailedAttempt {
  return { failure: "unavailable", message };
}

function describe(error: unknown): string {
  const details = error instanceof acp.RequestError && error.data ? ` ${JSON.stringify(error.data)}` : "";
  return messageOf(error) + details;
}

function whyNoSession(error: unknown): FailedAttempt {
  if (!(error instanceof acp.RequestError && error.code === LOGIN_REQUIRED))
    return unavailable(`it opened no session: ${describe(error)}`);
  const remedy = "Name its key in agent.pass_env, or its login's files in agent.grant_files.";
  return unavailable(`it is not logged in (${describe(error)}). ${remedy}`);
}

/**
 * One session with an ACP agent. drover offers it neither files nor a terminal, since those would be served outside
 * its sandbox: the SDK refuses every method that has no handler here.
 */
export class AcpDialogue implements Dialogue {
  private incoming: ReadableStreamDefaultController<acp.AnyMessage> | undefined;
  private connection: acp.ClientConnection | undefined;
  private talking: Promise<void> | undefined;
  /** The session, while a prompt is unanswered. */
  private busy: string | undefined;
  private isCancelled = false;
  private wasRefused = false;

  constructor(
    private readonly transcript: AcpTranscript,
    private readonly topic: Topic,
  ) {}

  hold(stdin: Bun.FileSink, markers: Env): Promise<void> {
    const connection = acp
      .client({ name: "drover" })
      .onRequest("session/request_permission", ({ params }) => this.decide(params))
      .connect(this.streamTo(stdin));
    this.connection = connection;
    this.talking = this.talk(connection.agent, markers)
      .catch(whyNoSession)
      .then((failed) => {
        // Otherwise the program has ended, and its exit says why.
        if (!failed || !connection.signal.aborted) this.transcript.finish(failed);
      });
    return this.transcript.ending;
  }

  /** An agent may name its cost only as its turn ends. */
  async cancel(): Promise<void> {
    this.isCancelled = true;
    if (this.busy === undefined) return;
    this.connection?.agent.notify("session/cancel", { sessionId: this.busy }).catch(() => {});
    await eventually(() => this.busy === undefined, MOMENT_MS);
  }

  takeLog(): string {
    return this.transcript.takeLog();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.topic.relay?.[Symbol.dispose]();
    this.transcript.onMessage = (): void => {};
    // The SDK first handles what the program said just before it ended.
    await new Promise(setImmediate);
    this.connection?.close();
    await this.talking;
  }

  /** The SDK would print a response that it did not ask for on drover's own terminal. */
  private streamTo(stdin: Bun.FileSink): acp.Stream {
    const asked = new Set<unknown>();
    this.transcript.onMessage = (message): void => {
      if ("method" in message || asked.delete(message.id)) this.incoming?.enqueue(message);
    };
    const write = (message: acp.AnyMessage): void => {
      if ("method" in message && "id" in message) asked.add(message.id);
      // A program that has stopped reading is found out by its exit, or by the time limit.
      Promise.try(() => Promise.all([stdin.write(`${JSON.stringify(message)}\n`), stdin.flush()])).catch(() => {});
    };
    const start = (controller: ReadableStreamDefaultController<acp.AnyMessage>): void => {
      this.incoming = controller;
    };
    const cancel = (): void => {
      this.incoming = undefined;
    };
    return { readable: new ReadableStream({ start, cancel }), writable: new WritableStream({ write }) };
  }

  private async talk(agent: acp.ClientContext, markers: Env): Promise<FailedAttempt | undefined> {
    const { prompt, bounds, relay } = this.topic;
    const { protocolVersion } = await this.greet(agent);
    if (protocolVersion !== acp.PROTOCOL_VERSION)
      return unavailable(`it speaks version ${protocolVersion} of the protocol, and drover ${acp.PROTOCOL_VERSION}.`);
    await relay?.open(markers);
    const session = await agent.request("session/new", { cwd: bounds.worktree, mcpServers: [] });
    const failed = await this.chooseModel(agent, session);
    return failed ?? (prompt === undefined ? undefined : await this.ask(agent, session.sessionId, prompt));
  }

  private async greet(agent: acp.ClientContext): Promise<acp.InitializeResponse> {
    const silent = unavailable(
      "it does not speak the Agent Client Protocol. Does agent.command lack a flag, such as --acp?",
    );
    using _limit = after(GREETING_MS, () => this.transcript.finish(silent));
    return await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
  }

  private async chooseModel(
    agent: acp.ClientContext,
    { sessionId, configOptions }: acp.NewSessionResponse,
  ): Promise<FailedAttempt | undefined> {
    const { model } = this.topic;
    const choice = configOptions?.find(({ category }) => category === "model");
    if (choice?.type !== "select") return undefined;
    if (!model) {
      const problem = `it would use ${choice.currentValue}, as it does with no login. Give it its login, or set agent.model.`;
      return isFallbackModel(choice.currentValue) ? unavailable(problem) : undefined;
    }
    const offered = choice.options.flatMap((one) => ("group" in one ? one.options : one)).map(({ value }) => value);
    // Some name a model with its provider in front.
    const [value, another] = offered.includes(model) ? [model] : offered.filter((name) => name.endsWith(`/${model}`));
    if (another) return unavailable(`it has several models named ${model}. Set one in full, such as ${another}.`);
    if (!value) return unavailable(`it has no model named ${model}, or no login for it. It offers ${someOf(offered)}.`);
    if (value !== choice.currentValue)
      await agent.request("session/set_config_option", { sessionId, configId: choice.id, value });
    return undefined;
  }

  private async ask(agent: acp.ClientContext, sessionId: string, prompt: string): Promise<FailedAttempt | undefined> {
    const { transcript } = this;
    for (let turn = 1, text = prompt; !this.isCancelled; turn++, text = GO_ON) {
      [this.busy, this.wasRefused] = [sessionId, false];
      transcript.beginTurn();
      try {
        const response = await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
        transcript.endTurn(response);
        const { stopReason } = response;
        const gaveUp = stopReason === "cancelled" || (stopReason === "end_turn" && !transcript.hasAnswer());
        if (gaveUp && this.wasRefused && turn < MOST_TURNS) continue;
        return stopReason === "end_turn"
          ? undefined
          : { failure: "no-answer", message: `it stopped with "${stopReason}"` };
      } catch (error) {
        if (error instanceof acp.RequestError) transcript.endTurn();
        return { failure: "provider", message: describe(error) };
      } finally {
        this.busy = undefined;
      }
    }
    return { failure: "interrupted", message: "" };
  }

  private async decide({ toolCall, options }: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse> {
    const { transcript } = this;
    // opencode names the file in an update of its own.
    if (transcript.call(toolCall).kind === "read")
      await eventually(() => transcript.call(toolCall).paths.length > 0, MOMENT_MS);
    const allowed = isAllowed(transcript.call(toolCall), this.topic.bounds);
    const option = this.isCancelled ? undefined : optionFor(allowed, options);
    const isGranted = option?.kind === "allow_once";
    this.wasRefused ||= !isGranted;
    transcript.note(`[drover ${isGranted ? "allowed" : "refused"} ${toolCall.toolCallId}]`);
    return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
  }
}
