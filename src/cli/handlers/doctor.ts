import { examineSetup, mendStore } from "../../ops/doctor.ts";
import type { ReportLine } from "../../setup/doctor/diagnose.ts";
import type { StoreRepair } from "../../setup/doctor/store.ts";
import { ExitCode } from "../../system/errors.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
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

function describeRepair(repair: StoreRepair | undefined): string {
  if (!repair) return "The store needs no repair.";
  const { rows, original, incomplete, withdrawn } = repair;
  return [
    `Copied ${rows} rows to a new store. The damaged one is kept in ${original}.`,
    incomplete.length > 0 ? `Rows may be missing from: ${incomplete.join(", ")}.` : "Nothing was lost.",
    ...withdrawn.map((pull) => `The approval of ${pull} is withdrawn, since its history may have gaps.`),
  ].join("\n");
}

export async function doctorCommand(flags: { json?: boolean; repairStore?: boolean }): Promise<ExitCode> {
  const context = contextFor("doctor", flags);
  const repaired = flags.repairStore ? await mendStore(context) : undefined;
  if (flags.repairStore) context.output.say(`${describeRepair(repaired)}\n`);
  const checks = await examineSetup(context);
  const failing = [...new Set(checks.filter(({ state }) => state === "broken").map(({ name }) => name))];
  if (flags.json) printJson({ ok: failing.length === 0, checks, repaired });
  else {
    const { output } = context;
    for (const line of checks) print(output, line);
    output.line(`\n${failing.length > 0 ? `To mend: ${failing.join(", ")}.` : "All that is set up works."}`);
  }
  return failing.length > 0 ? ExitCode.couldNotRun : ExitCode.ok;
}
