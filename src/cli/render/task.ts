import type { TaskReport } from "../../ops/read-tasks.ts";
import type { TaskSummary } from "../../status/tasks.ts";
import { shortSha } from "../../system/text.ts";
import { printJson } from "../json.ts";
import type { Output } from "./output.ts";
import { printItem } from "./pull.ts";
import { tableLines } from "./table.ts";

const TURNS = { user: "yours", agent: "the agent's", drover: "drover's", nobody: "-" };

/** Nothing moves a stopped task on but the user. */
function turnOf({ turn, stage }: TaskSummary): string {
  return TURNS[stage === "stopped" ? "user" : turn];
}

function tokensOf({ tokens, estimate, costUsd }: TaskSummary): string {
  const compact = new Intl.NumberFormat("en", { notation: "compact" });
  const cost = costUsd > 0 ? ` ($${costUsd.toFixed(2)})` : "";
  return `${compact.format(tokens)}${estimate === null ? "" : ` of ${compact.format(estimate)}`}${cost}`;
}

export function taskLines(output: Output, rows: TaskSummary[]): string[] {
  if (rows.length === 0) return [];
  return tableLines(
    output,
    ["Task", "Title", "State", "Turn", "PR", "Tokens", "Now"],
    rows.map((row) => [
      [String(row.id), "bold"],
      row.title,
      row.state,
      [turnOf(row), turnOf(row) === TURNS.user ? "yellow" : undefined],
      row.pr ? `#${row.pr}` : "-",
      tokensOf(row),
      row.resume ? `${row.reason} (${row.resume})` : row.reason,
    ]),
  );
}

/** `whole` adds the request, the plan in any state, and the history. */
function printTask(output: Output, report: TaskReport, whole: boolean): void {
  const { row, request, answer, plan, story, items } = report;
  const say = (text: string): void => output.say(text);
  if (whole) say(`You asked: ${request.trim()}\n`);
  if (plan && (whole || row.state === "PLANNING")) say(`${plan.trim()}\n`);
  if (whole) {
    for (const event of story)
      output.line(`${output.paint("dim", new Date(event.at).toLocaleString())} ${output.paint(undefined, event.text)}`);
    output.line();
  } else if (answer !== null) say(`The agent answered: ${answer.trim()}\n`);
  output.line(output.paint("bold", `Task ${row.id}: ${row.title}`));
  const waiting = items.filter(({ kind }) => kind !== "turn");
  const reason = waiting.some(({ title }) => title === row.reason) ? "it needs you" : row.reason;
  say(`${row.state} · ${row.turn === "nobody" ? "" : `turn: ${turnOf(row)} · `}${reason}`);
  output.line(
    output.paint(
      "dim",
      [row.url, row.sha && shortSha(row.sha), row.branch, `tokens: ${tokensOf(row)}`].filter(Boolean).join(" · "),
    ),
  );
  if (row.resume) output.say(`"${row.resume}" goes on.`, "cyan");
  for (const item of waiting) printItem(output, item);
  if (row.needs.some(({ kind }) => kind === "turn"))
    output.line(
      output.paint(
        "cyan",
        `Approve with "drover task advance ${row.id}", or answer with "drover task say ${row.id} '...'".`,
      ),
    );
}

export function reportTask(
  output: Output,
  report: TaskReport,
  flags: { json?: boolean; whole?: boolean },
  more: object = {},
): void {
  const { row, request, answer, plan, planFile, history } = report;
  printTask(output, report, flags.whole ?? false);
  if (flags.json) printJson({ ...row, request, answer, plan, planFile, history, ...more });
}
