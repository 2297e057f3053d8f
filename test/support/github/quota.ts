/** Takes `amount` from an hourly quota, or returns false when it is used up. */
export function spend(quota, amount) {
  const now = Math.floor(Date.now() / 1000);
  if (now >= quota.reset) Object.assign(quota, { used: 0, reset: now + 3600 });
  if (quota.used >= quota.limit) return false;
  quota.used += amount;
  return true;
}

export function quotaHeaders({ limit, used, reset }, resource) {
  const values = { limit, used, remaining: Math.max(0, limit - used), reset, resource };
  return Object.entries(values).map(([name, value]) => [`x-ratelimit-${name}`, String(value)]);
}
