/** For people. What an agent did not report is never shown as $0. */
export function describeCost({ costUsd, costUnknown }: { costUsd: number; costUnknown?: boolean }): string {
  const known = `$${costUsd.toFixed(2)}`;
  if (!costUnknown) return known;
  return costUsd > 0 ? `at least ${known}` : "not reported";
}
