import type { Omission } from "./draft.ts";
import { oneLine } from "./literal.ts";

export interface Section {
  title: string;
  lines: string[];
}

const isForeignAction = ({ kind, reason }: Omission): boolean => kind === "action" && reason.startsWith("actions do");

/** What was left out, in the same words for the terminal and for the config's comments. */
export function describeOmissions(omissions: Omission[]): Section[] {
  const linesOf = (some: Omission[]): string[] => [
    ...new Set(some.map(({ where, reason }) => oneLine(`${where}: ${reason}`))),
  ];
  const actions = new Set(
    omissions.filter(isForeignAction).map(({ where }) => oneLine(where.split(" › ").at(-1) ?? "")),
  );
  const others = omissions.filter((one) => one.kind !== "publishes" && !isForeignAction(one));
  return [
    {
      title: "Left out because they publish or deploy, or may:",
      lines: linesOf(omissions.filter(({ kind }) => kind === "publishes")),
    },
    { title: "Not carried over:", lines: linesOf(others) },
    { title: "Actions (uses) that do not run here; the checks use this machine's tools:", lines: [...actions] },
  ].filter(({ lines }) => lines.length > 0);
}
