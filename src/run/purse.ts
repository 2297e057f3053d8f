import type { Agent, AgentJob, AgentReply, Role, Usage } from "../agent/agent.ts";
import { NO_USAGE } from "../agent/usage.ts";
import type { Spend } from "../store/spend.ts";
import type { Store } from "../store/store.ts";
import { digest } from "../system/hash.ts";
import type { Balance, Share, Spender } from "./budget.ts";
import { ALL_THAT_IS_LEFT, allot, balancesOf, describeUsedUp } from "./budget.ts";
import { Reservation } from "./reservation.ts";

const POLL_MS = 100;

/** The agents of which the user has been told that no limit on money binds them. */
const unbound = new WeakSet<Agent>();

/** A job before it has been given its money. */
export type UnpaidJob<Answer> = Omit<AgentJob<Answer>, "limits"> & { timeoutMs: number };

/** What an agent's last answer in each role cost. */
type Costs = Partial<Record<Role, number>>;

/** Tokens are weighted by what they cost, so that one number can be set against an estimate. */
function spendOf(usage: Usage): Spend {
  const weighted =
    usage.inputTokens + 5 * usage.outputTokens + 1.25 * usage.cacheWriteTokens + 0.1 * usage.cacheReadTokens;
  return { tokens: Math.round(weighted), costUsd: usage.costUsd };
}

/** Pays for the calls of one repair, review or turn of a task. Each has its money reserved, and books it as it goes. */
export class Purse implements Disposable {
  /** A call found no money, or spent all that it had. Its failure then says nothing about the work. */
  ranShort = false;
  private ahead: Reservation | undefined;
  private hasWaited = false;

  constructor(
    private readonly store: Store,
    private readonly spender: Spender,
    private readonly say: (line: string) => void,
  ) {}

  /** Reserves the first call's money, before the work counts as a try. False if a limit is used up. */
  async reserveAhead(signal: AbortSignal): Promise<boolean> {
    const reserved = await this.reserve(() => ALL_THAT_IS_LEFT, signal);
    if (reserved instanceof Reservation) this.ahead = reserved;
    signal.throwIfAborted();
    return this.ahead !== undefined;
  }

  /** Gives back what was reserved ahead and not used. */
  release(): void {
    this.ahead?.[Symbol.dispose]();
    this.ahead = undefined;
  }

  /** `share` is asked afresh for as long as the call waits. */
  async pay<Answer>(
    agent: Agent,
    job: UnpaidJob<Answer>,
    share: () => Share = () => ALL_THAT_IS_LEFT,
  ): Promise<AgentReply<Answer>> {
    const { ahead } = this;
    this.ahead = undefined;
    const reserved = ahead ?? (await this.reserve(share, job.signal));
    if (reserved instanceof Reservation) return this.run(agent, job, reserved);
    if (!reserved) return { ok: false, failure: "interrupted", message: "The agent was interrupted.", usage: NO_USAGE };
    this.ranShort = true;
    const message = `${describeUsedUp(reserved, this.spender.subject)}.`;
    return { ok: false, failure: "budget", message, usage: NO_USAGE };
  }

  [Symbol.dispose](): void {
    this.release();
  }

  /** Waits while other calls hold the money. Gives the limit that is used up, or nothing if it is interrupted. */
  private async reserve(share: () => Share, signal: AbortSignal): Promise<Reservation | Balance | undefined> {
    const { store, spender } = this;
    while (!signal.aborted) {
      const found = store.transaction(() => {
        const allotted = allot(balancesOf(store, spender), share());
        if (allotted === "wait") return undefined;
        return "usd" in allotted ? new Reservation(store, spender.subject, allotted.usd) : allotted.usedUp;
      });
      if (found) return found;
      if (!this.hasWaited) this.say("Waiting for money that other calls of the agent have reserved");
      this.hasWaited = true;
      await Bun.sleep(POLL_MS);
    }
    return undefined;
  }

  private async run<Answer>(agent: Agent, job: UnpaidJob<Answer>, reserved: Reservation): Promise<AgentReply<Answer>> {
    using reservation = reserved;
    const { memos } = this.store;
    const { role, timeoutMs } = job;
    const key = digest("costs", agent.identity.fingerprint);
    const costs = memos.get<Costs>(key);
    const book = (usage: Usage): void => reservation.book(role, spendOf(usage));
    const reply = await agent.run({
      ...job,
      limits: { timeoutMs, budgetUsd: reservation.usd },
      usualUsd: costs && (costs[role] ?? Math.max(...Object.values(costs))),
      onUsage: book,
    });
    book(reply.usage);
    const { costUsd, costUnknown } = reply.usage;
    if (costUnknown && !unbound.has(agent)) {
      unbound.add(agent);
      this.say("The agent reports no cost, so only the time limit binds it. No limit on money does");
    }
    if (reply.ok) memos.update<Costs>(key, (before) => ({ ...before, [role]: costUsd }));
    if (reply.ok ? costUsd >= reservation.usd : reply.failure === "budget" && costUsd > 0) this.ranShort = true;
    return reply;
  }
}
