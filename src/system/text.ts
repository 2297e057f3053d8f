export function formatDuration(ms: number): string {
  if (ms < 950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${seconds % 60}s`;
  return `${Math.floor(seconds / 3600)}h${Math.floor((seconds % 3600) / 60)}m`;
}

export function shortSha(sha: string): string {
  return sha.slice(0, 7);
}

/** "$20", "$0.50" */
export function dollars(usd: number): string {
  return `$${usd.toFixed(2).replace(/\.00$/, "")}`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** "a, b, c and 4 more" */
export function someOf(items: readonly string[], most: number = 5): string {
  const rest = items.length - most;
  return items.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** Drops escape sequences and control characters, so that other people's text cannot drive a terminal. */
export function printable(text: string): string {
  return /^[ -~]*$/.test(text) ? text : Bun.stripANSI(text).replace(/[^\P{Cc}\n\t]/gu, "");
}

/** A log's text for people. Each state of a progress bar gets a line. */
export function shownLog(text: string): string {
  return printable(text.replace(/\r+\n?/g, "\n"));
}

export function sentence(text: string): string {
  return text.replace(/^./, (letter) => letter.toUpperCase());
}

/** One word of a command that the user is to copy. */
export function shellWord(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Printable, on one line, and no longer than `most`. */
export function oneLine(text: string, most: number = Number.POSITIVE_INFINITY): string {
  const line = printable(text).replace(/\s+/g, " ").trim();
  return (line.length > most ? `${line.slice(0, most - 1)}…` : line).toWellFormed();
}
