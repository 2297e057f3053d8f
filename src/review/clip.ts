const LONGEST_TOKEN = 250;

/** Shortens a model's text without leaving the start of a word: no scanner knows a secret by its first half. */
export function clipped(text: string, most: number): string {
  if (text.length <= most) return text;
  const sure = Math.max(0, most - LONGEST_TOKEN);
  return `${text.slice(0, sure)}${text.slice(sure, most).replace(/\S+$/, "")}…`;
}
