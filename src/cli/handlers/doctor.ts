import { examineSetup } from "../../ops/doctor.ts";
import type { ReportLine } from "../../setup/doctor/diagnose.ts";
import { ExitCode } from "../../system/errors.ts";
import { printJson } from "../command.ts";
import { contextFor } from "../context.ts";
import type { Output, Style } from "../render/output.ts";
import { labelled } from "../render/table.ts";

const STYLES: Record<ReportLine["state"], Style> = { working: "green", optional: "yellow", broken: "red" };
const COLUMN = 10;

function print(output: Output, { name, state, detail, fix }: ReportLine): void {
  const label =
    output.paint(STYLES[state], state.padEnd(COLUMN)) + output.paint("bold", name) + " ".repeat(COLUMN - name.length);
  const text = [output.paint(undefined, detail), ...(fix ? [output.paint("cyan", fix)] : [])];
  output.line(labelled(output, label, text.join(output.isTerminal ? "\n" : " ")));
}

export async function doctorCommand(flags: { json?: boolean }): Promise<ExitCode> {
  const context = contextFor("doctor", flags);
  const checks = await examineSetup(context);
  const failing = [...new Set(checks.filter(({ state }) => state === "broken").map(({ name }) => name))];
  if (flags.json) printJson({ ok: failing.length === 0, checks });
  else {
    const { output } = context;
    for (const line of checks) print(output, line);
    output.line(`\n${failing.length > 0 ? `To mend: ${failing.join(", ")}.` : "All that is set up works."}`);
  }
  return failing.length > 0 ? ExitCode.couldNotRun : ExitCode.ok;
}
