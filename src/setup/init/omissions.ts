import { oneLine } from "../../system/text.ts";
import type { Omission } from "./draft.ts";

export interface Section {
  title: string;
  lines: string[];
}

/** What was left out, for the terminal. A step that CI would skip too is no gap, so only the JSON lists it. */
export function describeOmissions(omissions: Omission[]): Section[] {
  const linesOf = (publishes: boolean): string[] => {
    const some = omissions.filter(({ kind }) => (kind === "publishes") === publishes);
    const gaps = some.filter(({ reason }) => !reason.startsWith("its condition is false here"));
    return [...new Set(gaps.map(({ where, reason }) => oneLine(`${where}: ${reason}`)))];
  };
  return [
    { title: "Left out because they publish or deploy, or may:", lines: linesOf(true) },
    { title: "Not carried over:", lines: linesOf(false) },
  ];
}
