import { printable } from "../../system/text.ts";
import type { Output, Style } from "./output.ts";

export type Cell = string | [text: string, style: Style | undefined];

const GAP = 2;
const NARROWEST = 7;

function fit(cell: { text: string; width: number }, width: number): string {
  if (cell.width <= width) return cell.text + " ".repeat(width - cell.width);
  const cut = `${Bun.sliceAnsi(cell.text, 0, width - 1)}…`;
  return cut + " ".repeat(Math.max(0, width - Bun.stringWidth(cut)));
}

/** For a terminal too narrow for columns: each row's first cell, then its others a line each. */
function stacked(output: Output, header: string[] | undefined, rows: { text: string; style?: Style }[][]): string[] {
  return rows.flatMap((row) =>
    row.flatMap(({ text, style }, column) => {
      if (column === 0) return output.paint(style, text);
      const label = header ? output.paint("dim", `${header[column]}: `) : "";
      return text && text !== "-" ? `  ${label}${output.paint(style, text)}` : [];
    }),
  );
}

/** Aligned columns. On a terminal the widest are cut to fit; in a pipe nothing is. */
export function tableLines(output: Output, header: string[] | undefined, body: Cell[][]): string[] {
  const rows = [...(header ? [header.map((text): Cell => [text, "dim"])] : []), ...body].map((row) =>
    row.map((cell) => {
      const [text, style] = typeof cell === "string" ? [cell] : cell;
      const line = printable(text).replace(/\s+/g, " ");
      return { text: line, style, width: Bun.stringWidth(line) };
    }),
  );
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.width ?? 0), 0),
  );
  const room = output.isTerminal ? (output.stream.columns || 80) - GAP * (widths.length - 1) : Number.POSITIVE_INFINITY;
  while (widths.reduce((sum, width) => sum + width, 0) > room) {
    // The first column names the row, so it stays whole.
    const widest = Math.max(...widths.slice(1));
    if (widest <= NARROWEST) return stacked(output, header, rows.slice(header ? 1 : 0));
    widths[widths.indexOf(widest, 1)] = widest - 1;
  }
  return rows.map((row) =>
    row
      .map((cell, column) => output.paint(cell.style, fit(cell, widths[column] ?? 0)))
      .join(" ".repeat(GAP))
      .trimEnd(),
  );
}

export function printTable(output: Output, header: string[] | undefined, body: Cell[][]): void {
  if (body.length > 0) output.line(tableLines(output, header, body).join("\n"));
}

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
