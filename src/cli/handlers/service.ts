import { controlService, localTime, readServiceHealth, readServiceNeeds } from "../../ops/service.ts";
import type { Change } from "../../service/control.ts";
import type { Health } from "../../service/health.ts";
import type { Verb } from "../../service/units/unit.ts";
import { ExitCode } from "../../system/errors.ts";
import { printJson } from "../command.ts";
import { contextFor } from "../context.ts";

export interface ServiceFlags {
  dryRun?: boolean;
  json?: boolean;
}

const DONE: Record<Verb, string> = {
  install: "Installed and started",
  uninstall: "Removed",
  start: "Started",
  stop: "Stopped",
};

export function describeChange(verb: Verb, change: Change | undefined, dryRun: boolean): string[] {
  if (!change) return ["The service is not installed."];
  const { path, unit, commands, notes } = change;
  if (!dryRun) return [`${DONE[verb]} ${path}.`, ...notes];
  return [
    ...(unit ? [`Would write ${path}:\n\n${unit}`] : []),
    ...commands.map((argv) => `Would run: ${argv.join(" ")}`),
    ...(verb === "uninstall" ? [`Would remove ${path}.`] : []),
    ...notes,
  ];
}

export async function change(verb: Verb, { dryRun = false, json }: ServiceFlags): Promise<ExitCode> {
  const context = contextFor("service", { json });
  const made = await controlService(context, { verb, dryRun });
  const { output } = context;
  for (const line of describeChange(verb, made, dryRun)) output.line(output.paint(undefined, line));
  if (json) printJson({ commands: [], notes: [], ...made, dryRun });
  return ExitCode.ok;
}

function describeHealth(health: Health): string[] {
  const { running, installed, lastPassAt, nextPassAt } = health;
  const state = running ? `running${health.workingHours === false ? ", outside working hours" : ""}` : "not running";
  return [
    `Service    ${state}`,
    `Unit       ${installed ? health.unit : 'not installed; run "drover service install"'}`,
    `Last pass  ${lastPassAt ? localTime(lastPassAt) : "never"}`,
    ...(running ? [`Next pass  ${nextPassAt ? localTime(nextPassAt) : "one is under way"}`] : []),
    `Log        ${health.log}`,
  ];
}

export async function status(flags: ServiceFlags): Promise<ExitCode> {
  const context = contextFor("service", flags);
  const health = await readServiceHealth(context);
  if (flags.json) printJson(health);
  else {
    const { output } = context;
    for (const line of describeHealth(health)) output.line(output.paint(undefined, line));
    for (const problem of health.problems) output.line(output.paint("yellow", `Problem    ${problem}`));
  }
  return ExitCode.ok;
}

export async function needs(): Promise<ExitCode> {
  printJson(await readServiceNeeds(contextFor("service", {})));
  return ExitCode.ok;
}
