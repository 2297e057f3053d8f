import { CONFIG_FILE } from "../../check/names.ts";
import type { Proposal } from "../../onboard/init/init.ts";
import { oneLine } from "../../onboard/init/literal.ts";
import { describeOmissions } from "../../onboard/init/omissions.ts";
import { plural } from "../../system/text.ts";
import type { Output } from "./output.ts";

export const NOTHING_FOUND: string = `Found nothing to check, so no config was written. Put your own command in ${CONFIG_FILE}:

  export default { checks: [{ name: "Tests", run: ["./run-tests"] }] };`;

/** A dry run shows the config itself, whose comments hold what was left out. */
export function printProposal(
  output: Output,
  { checks, from, omissions, missing, text }: Proposal,
  dryRun: boolean,
): void {
  function section(title: string, lines: string[]): void {
    output.line([output.paint("bold", title), ...lines.map((line) => `  ${oneLine(line)}`), ""].join("\n"));
  }
  if (dryRun && text) output.line(output.paint(undefined, text));
  else {
    if (text)
      section(
        `${plural(checks.length, "check")} from ${from.join(", ")}:`,
        checks.map(({ name }) => name),
      );
    for (const { title, lines } of describeOmissions(omissions)) section(title, lines);
  }
  if (missing.length > 0) section("Not on your PATH, and needed by the checks:", missing);
}

export function proposalJson(proposal: Proposal | undefined): object {
  return {
    source: proposal?.text ? proposal.source : null,
    from: proposal?.from ?? [],
    checks: proposal?.checks.map(({ name, needs }) => ({ name, needs: needs ?? null })) ?? [],
    leftOut: proposal?.omissions ?? [],
    missing: proposal?.missing ?? [],
    config: proposal?.text ?? null,
  };
}
