import type { FailedAttempt } from "./adapter.ts";
import { parseObject } from "./answer.ts";

/** Of one line, or of one answer. */
export const MOST_OUTPUT: number = 32 << 20;

export const TOO_MUCH_OUTPUT: FailedAttempt = { failure: "no-answer", message: "it printed more than 32 MB" };

/** Turns pieces of a stream into its lines. Of one that is too long, only the end is kept. */
export function lines(onLine: (line: string) => void, onTooLong?: () => void): (text: string) => void {
  let partial = "";
  return (text) => {
    const whole = text.split("\n");
    const isTooLong = partial.length > MOST_OUTPUT;
    if (isTooLong) onTooLong?.();
    whole[0] = isTooLong ? "" : partial + whole[0];
    partial = whole.pop() ?? "";
    for (const line of whole) onLine(line);
  };
}

/** Turns pieces of a stream into its events, one JSON object a line. Other lines are skipped. */
export function jsonLines<Event>(onEvent: (event: Event) => void): (text: string) => void {
  return lines((line) => {
    const event = parseObject(line);
    if (event) onEvent(event as Event);
  });
}
