import { printable } from "../../system/text.ts";
import type { Omission } from "./draft.ts";

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, " ").trim();
}

export interface Section {
  title: string;
  lines: string[];
}

const isForeignAction = ({ kind, reason }: Omission): boolean => kind === "action" && reason.startsWith("actions do");

/** What was left out, for the terminal. */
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
