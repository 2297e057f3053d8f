import type { Agent } from "../agent/agent.ts";
import { openAgent } from "../agent/open.ts";
import type { Hosted } from "../repo/hosted.ts";
import type { Progress } from "../forge/progress.ts";
import type { Account } from "../store/spend.ts";
import type { Interrupt } from "../system/interrupt.ts";
import type { PullEvent } from "./event-schema.ts";
import type { History } from "./events.ts";
import { pullAccount, pullHistory, recordOnPull } from "./history.ts";
import type { Choices } from "./policy.ts";

export interface SessionOptions {
  /** The command that a second arrival is told about. */
  command: string;
  choices: Choices;
  interrupt: Interrupt;
  /** Tells whoever is watching of something that happened. */
  say(line: string): void;
}

/** One command's dealings with one pull request. */
export class Session {
  readonly account: Account;
  private opened: Promise<Agent> | undefined;

  private constructor(
    readonly hosted: Hosted,
    readonly progress: Progress,
    readonly number: number,
    readonly options: SessionOptions,
  ) {
    this.account = pullAccount(hosted.project.scope.repo, number);
  }

  static async open(hosted: Hosted, number: number, options: SessionOptions): Promise<Session> {
    return new Session(hosted, await hosted.forge.progress(), number, options);
  }

  /** The same dealings, which `signal` stops too. */
  until(signal: AbortSignal): Session {
    const { interrupt } = this.options;
    const options = { ...this.options, interrupt: { ...interrupt, stop: AbortSignal.any([interrupt.stop, signal]) } };
    return Object.assign(new Session(this.hosted, this.progress, this.number, options), { agent: () => this.agent() });
  }

  history(): History {
    return pullHistory(this.account.repo, this.number);
  }

  record(event: PullEvent): number {
    return recordOnPull(this.account.repo, this.number, event);
  }

  /** Opened only when there is work for it, so that waiting needs no agent at all. */
  agent(): Promise<Agent> {
    this.opened ??= announcedAgent(this.hosted, this.options);
    return this.opened;
  }
}

export async function announcedAgent({ project, user }: Hosted, { choices, say }: SessionOptions): Promise<Agent> {
  const agent = await openAgent({
    settings: project.settings,
    provider: choices.provider,
    repoDir: user?.clone.worktree,
  });
  say(`The agent is ${agent.identity.kind}, billed to ${agent.identity.billed}`);
  return agent;
}
