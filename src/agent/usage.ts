import type { Prices } from "../config/agent-settings.ts";
import type { AgentJob, Usage } from "./agent.ts";

export const NO_USAGE: Usage = Object.freeze({
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  costUsd: 0,
});

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
    cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
    costUsd: a.costUsd + b.costUsd,
    ...((a.costUnknown || b.costUnknown) && { costUnknown: true }),
  };
}

/** For a model whose prices are unknown. High on purpose, so that a cap strikes early rather than late. */
export const ASSUMED_PRICES: Prices = { input: 5, output: 30, cache_read: 0.5, cache_write: 6.25 };

export function priced(usage: Usage, prices: Prices): Usage {
  const perMillion =
    usage.inputTokens * prices.input +
    usage.outputTokens * prices.output +
    usage.cacheReadTokens * (prices.cache_read ?? prices.input) +
    usage.cacheWriteTokens * (prices.cache_write ?? prices.input);
  return { ...usage, costUsd: perMillion / 1e6 };
}

/** A figure that a program reported. A negative one would win back budget. */
export function amount(value: unknown): number {
  return typeof value === "number" && Number.isFinite(value) && value > 0 ? value : 0;
}

/** From a `usage` object in the form of Anthropic's API. */
export function reportedUsage(usage: unknown, costUsd?: unknown): Usage {
  const tokens: Record<string, unknown> = Object(usage);
  return {
    inputTokens: amount(tokens.input_tokens),
    outputTokens: amount(tokens.output_tokens),
    cacheReadTokens: amount(tokens.cache_read_input_tokens),
    cacheWriteTokens: amount(tokens.cache_creation_input_tokens),
    costUsd: amount(costUsd),
  };
}

/**
 * What stands if an agent is cut off before it has named a cost. Nothing would let each killed run spend the money
 * again, and all of it would let one Ctrl-C use up a pull request's budget.
 */
export function presumedUsage({ limits, usualUsd }: AgentJob<unknown>, elapsedMs: number): Usage {
  if (usualUsd === 0) return NO_USAGE;
  // One that has never answered may well be stuck before its first request, and should still get its other tries.
  const atTimeLimit = usualUsd === undefined ? limits.budgetUsd / 4 : limits.budgetUsd;
  const byTime = (atTimeLimit * elapsedMs) / limits.timeoutMs;
  return { ...NO_USAGE, costUsd: Math.min(limits.budgetUsd, Math.max(usualUsd ?? 0, Math.ceil(byTime * 100) / 100)) };
}
