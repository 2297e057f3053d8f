import { basename } from "node:path";
import { TOML_CONFIG_FILE } from "../../config/names.ts";
import { describeOmissions, installs } from "../../ops/init.ts";
import type { Coverage, Doubt, DraftJob } from "../../setup/init/draft.ts";
import type { Proposal } from "../../setup/init/init.ts";
import { oneLine, plural, printable, someOf } from "../../system/text.ts";
import type { Output, Style } from "./output.ts";
import { type Cell, tableLines } from "./table.ts";

export const NOTHING_FOUND: string = `Found nothing to check, so no config was written. Put your own command in ${TOML_CONFIG_FILE}:

  [[checks]]
  name = "Tests"
  run = ["./run-tests"]`;

const STYLES: Record<Coverage["state"], Style> = { covered: "green", partly: "yellow", not: "red" };

function section(output: Output, title: string, lines: string[]): void {
  if (lines.length === 0) return;
  output.line([output.paint("bold", title), ...lines.map((line) => `  ${oneLine(line)}`), ""].join("\n"));
}

function nameOf({ workflow, job }: Pick<Coverage, "workflow" | "job">): string {
  return `${basename(workflow)} › ${job}`;
}

export function describeDoubt({ where, reason, script }: Doubt): string {
  return `${oneLine(`${where}: ${reason}`)}\n${printable(script).trim().replace(/^/gm, "    ")}\nRun it as a check, on this machine?`;
}

export function printProposal(output: Output, proposal: Proposal, dryRun: boolean): void {
  const { checks, from, omissions, missing, text, coversTests } = proposal;
  if (text && !coversTests) {
    output.line(output.paint("red", "No test is covered: a green status will not mean that the tests pass.\n"));
  }
  const names = checks.map(({ name }) => name);
  if (dryRun && text) output.line(output.paint(undefined, text));
  else
    section(
      output,
      `${plural(checks.length, "check")} from ${someOf(from.map((path) => path.replace(/^.*\/workflows\//, "")))}:`,
      names,
    );
  // The table of CI's jobs follows, and has these already.
  const inTable = proposal.coverage.flatMap((row) =>
    row.reasons.length === 1 ? [`${nameOf(row)}: ${row.reasons[0]}`] : [],
  );
  const untold = omissions.filter(
    ({ kind, where, reason }) => kind === "publishes" || !inTable.includes(`${where}: ${reason}`),
  );
  for (const { title, lines } of describeOmissions(untold)) section(output, title, lines);
  section(output, "Not on your PATH, and needed by the checks:", missing);
}

export function printCoverage(output: Output, { coverage, detected, unread, text }: Proposal): void {
  section(output, "CI files that drover does not read:", unread);
  if (coverage.length === 0) return;
  const rows = coverage.map(({ workflow, job, state, reasons, checksNothing }): Cell[] => [
    nameOf({ workflow, job }),
    [state === "not" ? "not covered" : state, checksNothing ? "dim" : STYLES[state]],
    someOf(reasons, 2),
  ]);
  output.line(`${tableLines(output, ["CI job", "Here", "Why"], rows).join("\n")}\n`);
  if (text && detected.length > 0) {
    output.line("The workflows left a gap, so the usual checks for this kind of project were added.\n");
  }
}

/** For a repository that has a config. A dry run also shows what would be written without it. */
export function printLacking(output: Output, file: string, proposal: Proposal, dryRun: boolean): void {
  const { lacking = [], coverage, text } = proposal;
  output.line(`${file} is already here, and stays as it is.`);
  const lines = lacking.map(({ job, script }) => `${job}: ${script}`);
  if (lines.length > 0) output.line();
  section(output, `In the workflows, and not in ${file}:`, lines);
  if (lines.length === 0 && coverage.length > 0) output.line("It has every step that can be carried over.\n");
  if (!dryRun || !text) return;
  output.line(`\nWithout it, this would be written:\n\n${output.paint(undefined, text)}`);
  printCoverage(output, proposal);
}

function jobJson({ name, needs, tasks }: DraftJob): object {
  const steps = tasks.map((task) => ({
    name: task.name,
    id: task.id,
    argv: task.argv,
    cwd: task.cwd,
    env: task.env,
    install: installs(task),
  }));
  return { name, needs: needs.map((job) => job.name), steps };
}

export function proposalJson(proposal: Proposal): object {
  // These describe a config that is written, which an existing one is not.
  const fresh = proposal.lacking ? undefined : proposal;
  return {
    source: fresh?.text ? fresh.source : null,
    from: fresh?.from ?? [],
    checks: fresh?.checks ?? [],
    leftOut: fresh?.omissions ?? [],
    missing: fresh?.missing ?? [],
    config: fresh?.text ?? null,
    coversTests: proposal.coversTests,
    coverage: proposal.coverage,
    unread: proposal.unread,
    lacking: proposal.lacking ?? [],
    jobs: proposal.jobs.map(jobJson),
  };
}
