const compact = new Intl.NumberFormat("en", { notation: "compact" });

export function dollars(amount: number): string {
  return `$${amount.toFixed(2)}`;
}

export function count(amount: number): string {
  return compact.format(amount);
}

export function timeTaken(ms: number): string {
  if (ms < 60_000) return `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;
  return ms < 3_600_000 ? `${Math.round(ms / 60_000)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

export function ago(at: number): string {
  const minutes = Math.floor((Date.now() - at) / 60_000);
  if (minutes < 60) return minutes < 1 ? "just now" : `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / (24 * 60))} days ago`;
}

export function moment(at: number): string {
  return new Date(at).toLocaleString(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
}

/** Only for drover's own words. A status may begin with a name, such as a check's. */
export function capitalised(word: string): string {
  return word.replace(/^./, (letter) => letter.toUpperCase());
}

const TONES: Record<string, string[]> = {
  good: ["passed", "success", "approve", "reused", "done"],
  bad: ["failed", "failure", "error", "incomplete", "gave_up", "blocked", "changes_requested", "critical", "major"],
  busy: ["pending", "running", "interrupted", "minor", "awaiting-approval"],
};

export function toneOf(state: string): string {
  return Object.keys(TONES).find((tone) => TONES[tone]?.includes(state)) ?? "plain";
}
