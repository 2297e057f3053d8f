import { parseObject } from "./answer.ts";

const LONGEST_LINE = 32 << 20;

/** Turns pieces of a stream into its events, one JSON object a line. Other lines are skipped. */
export function jsonLines<Event>(onEvent: (event: Event) => void): (text: string) => void {
  let partial = "";
  return (text) => {
    const lines = text.split("\n");
    lines[0] = partial.length > LONGEST_LINE ? "" : partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) {
      const event = parseObject(line);
      if (event) onEvent(event as Event);
    }
  };
}
