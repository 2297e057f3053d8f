import type { Output } from "./output.ts";

const LEAST_ROOM = 30;

/** A label with its text beside it or, where a terminal is too narrow for that, below it. Nothing is cut. */
export function labelled(output: Output, label: string, text: string): string {
  const columns = output.isTerminal ? output.stream.columns || 80 : Number.POSITIVE_INFINITY;
  const width = Bun.stringWidth(label);
  const beside = columns - width >= LEAST_ROOM;
  const indent = " ".repeat(beside ? width : 2);
  const wrapped = output.isTerminal ? Bun.wrapAnsi(text, columns - indent.length, { hard: true }) : text;
  const body = wrapped.replaceAll("\n", `\n${indent}`);
  if (beside) return label + body;
  return label.trim() ? `${label.trimEnd()}\n${indent}${body}` : indent + body;
}
