import type { Agent } from "../agent/agent.ts";
import { describeAgent } from "../agent/describe.ts";
import { openAgent } from "../agent/open.ts";
import type { CheckDisplay } from "../dispatch/unattended.ts";
import type { Forge } from "../forge/forge.ts";
import type { HostedRepo } from "../repo/hosted.ts";
import { budgetsOf, type Spender } from "../run/budget.ts";
import type { Store } from "../store/store.ts";
import type { PullSubject } from "../store/subject.ts";
import { pullSubject } from "../store/subject.ts";
import type { Interrupt } from "../system/interrupt.ts";
import type { PullEvent } from "./event-schema.ts";
import type { History } from "./events.ts";
import type { Choices } from "./policy.ts";
import { findSummary, pullHistory, recordOnPull } from "./stored.ts";

export interface SessionOptions {
  store: Store;
  /** The command that a second arrival is told about. */
  command: string;
  choices: Choices;
  interrupt: Interrupt;
  /** Tells whoever is watching of something that happened. */
  say(line: string): void;
  display?: CheckDisplay;
}

/** One command's dealings with one pull request. */
export class Session {
  readonly store: Store;
  readonly forge: Forge;
  readonly subject: PullSubject;
  private opened: Promise<Agent> | undefined;

  constructor(
    readonly hosted: HostedRepo,
    readonly number: number,
    readonly options: SessionOptions,
  ) {
    this.store = hosted.store;
    this.forge = hosted.forge;
    this.subject = pullSubject(hosted.id, number);
  }

  /** The same dealings, which `signal` stops too. */
  until(signal: AbortSignal): Session {
    const { interrupt } = this.options;
    const options = { ...this.options, interrupt: { ...interrupt, stop: AbortSignal.any([interrupt.stop, signal]) } };
    return Object.assign(new Session(this.hosted, this.number, options), { agent: () => this.agent() });
  }

  history(): History {
    return pullHistory(this.store, this.subject.repo, this.number);
  }

  record(event: PullEvent): number {
    return recordOnPull(this.store, this.subject.repo, this.number, event);
  }

  /** `reviewSince` is given for a review, which has a limit of its own. */
  spender(reviewSince?: number): Spender {
    return { subject: this.subject, budgets: budgetsOf(this.hosted.settings), reviewSince };
  }

  /** Opened only when there is work for it, so that waiting needs no agent at all. */
  agent(): Promise<Agent> {
    this.opened ??= announcedAgent(
      this.hosted,
      this.options,
      findSummary(this.store, this.subject.repo, this.number)?.clone,
    );
    return this.opened;
  }
}

// A command has one interrupt, however many pull requests and tasks it opens sessions on.
const lastAnnounced = new WeakMap<Interrupt, string>();

/** Says who pays once in a command, and again only when that changes. */
export async function announcedAgent(
  { store, settings, user }: HostedRepo,
  { choices, say, interrupt }: SessionOptions,
  /** Where the user last worked on it. Its `.env` may choose who is billed, also in a sweep. */
  clone: string | undefined,
): Promise<Agent> {
  const agent = await openAgent({
    store,
    settings,
    provider: choices.provider,
    repoDir: user?.clone.worktree ?? clone,
  });
  const line = describeAgent(agent.identity);
  if (lastAnnounced.get(interrupt) !== line) say(line);
  lastAnnounced.set(interrupt, line);
  return agent;
}
