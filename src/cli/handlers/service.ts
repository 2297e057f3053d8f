import { previewService, runService } from "../../ops/run-service.ts";
import {
  controlService,
  findLastConversation,
  localTime,
  openServiceLog,
  readServiceHealth,
  readServiceNeeds,
} from "../../ops/service.ts";
import type { ServiceChange } from "../../service/control.ts";
import type { Health } from "../../service/health.ts";
import type { ServiceVerb } from "../../service/units/unit.ts";
import { ExitCode } from "../../system/errors.ts";
import { formatDuration } from "../../system/text.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import { printHeads } from "../render/heads.ts";

export interface ServiceFlags {
  worker?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

const DONE: Record<ServiceVerb, string> = {
  install: "Installed and started",
  uninstall: "Removed",
  start: "Started",
  stop: "Stopped",
};

export function describeServiceChange(verb: ServiceVerb, change: ServiceChange, dryRun: boolean): string[] {
  const { path, unit, commands, notes } = change;
  if (!dryRun) return [`${DONE[verb]} ${path}.`, ...notes];
  return [
    ...(unit ? [`Would write ${path}:\n\n${unit}`] : []),
    ...commands.map((argv) => `Would run: ${argv.join(" ")}`),
    ...(verb === "uninstall" ? [`Would remove ${path}.`] : []),
    ...notes,
  ];
}

export async function serviceChangeCommand(
  verb: ServiceVerb,
  { dryRun = false, json, worker }: ServiceFlags,
): Promise<ExitCode> {
  const context = contextFor("service", { json });
  const daemon = worker ? "worker" : "service";
  const made = await controlService(context, { verb, dryRun, daemon });
  const { output } = context;
  const lines = made ? describeServiceChange(verb, made, dryRun) : [`The ${daemon} is not installed.`];
  for (const line of lines) output.line(output.paint(undefined, line));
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
    ...(health.validates ? [`Validates  ${health.validates.join(", ")}`] : []),
    ...(health.workerUnit ? [`Worker     ${health.workerUnit}; "drover pool status" shows it at work`] : []),
  ];
}

export async function serviceStatusCommand(flags: ServiceFlags): Promise<ExitCode> {
  const context = contextFor("service", flags);
  const health = await readServiceHealth(context);
  if (flags.json) printJson(health);
  else {
    const { output } = context;
    for (const line of describeHealth(health)) output.line(output.paint(undefined, line));
    if (health.heads) printHeads(output, health.heads);
    for (const problem of health.problems) output.line(output.paint("yellow", `Problem    ${problem}`));
  }
  return ExitCode.ok;
}

export async function serviceNeedsCommand(): Promise<ExitCode> {
  printJson(await readServiceNeeds(contextFor("service", {})));
  return ExitCode.ok;
}

export interface LogsFlags {
  lines: number;
  follow?: boolean;
  worker?: boolean;
}

/** False once nobody reads it, as after `| head`. */
function print(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

export async function serviceLogsCommand({ lines, follow, worker }: LogsFlags): Promise<ExitCode> {
  const daemon = worker ? "worker" : "service";
  using reader = openServiceLog(daemon);
  const all = reader.read();
  if (!all) console.error(`The ${daemon} has logged nothing yet.`);
  process.stdout.on("error", () => {});
  let text = all
    .split("\n")
    .slice(-lines - 1)
    .join("\n");
  while ((!text || (await print(text))) && follow) {
    await Bun.sleep(200);
    text = reader.read();
  }
  return ExitCode.ok;
}

export async function serviceResumeCommand({ dryRun }: ServiceFlags): Promise<ExitCode> {
  const { argv, env, worktree, mayBeReset } = await findLastConversation(contextFor("service", {}));
  if (dryRun) {
    console.log("%s", `Would run in ${worktree}: ${argv.join(" ")}`);
    return ExitCode.ok;
  }
  if (mayBeReset) console.error('The next repair may reset this checkout. "drover service stop" prevents that.');
  // Ctrl-C is for the agent, which shares the terminal.
  process.on("SIGINT", () => {});
  const agent = Bun.spawn(argv, { cwd: worktree, env, stdio: ["inherit", "inherit", "inherit"] });
  process.on("SIGTERM", () => agent.kill());
  const exitCode = await agent.exited;
  return exitCode === ExitCode.ok || exitCode === ExitCode.interrupted ? exitCode : ExitCode.couldNotRun;
}

export interface RunFlags {
  allHours?: boolean;
  dryRun?: boolean;
}

async function preview(allHours: boolean): Promise<ExitCode> {
  const { intervalMs, isWorkingTime } = await previewService({ allHours });
  const now = isWorkingTime ? "within" : "outside";
  console.log(`Would look every ${formatDuration(intervalMs)}. It is now ${now} working hours.`);
  console.log('"drover sweep --dry-run" shows what a pass would do.');
  return ExitCode.ok;
}

export async function serviceRunCommand({ allHours = false, dryRun }: RunFlags): Promise<ExitCode> {
  if (dryRun) return preview(allHours);
  await runService({ ...contextFor("sweep", {}), attended: false }, { allHours });
  // Any other code would make the service manager start it again.
  return ExitCode.ok;
}
