import { parseWith } from "../../config/schema.ts";
import { secret } from "../../config/secrets.ts";
import { loadSettings, type Settings } from "../../config/settings.ts";
import { settingsSchema } from "../../config/settings-schema.ts";
import type { Destination } from "../../notify/notifier.ts";
import { SERVICE_NAMES, SERVICES, type Service } from "../../notify/services.ts";
import { control } from "../../service/control.ts";
import { type Connection, connect } from "../../setup/notices/connect.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { printJson } from "../command.ts";
import { Output } from "../render/output.ts";
import { describeChange } from "./service.ts";

export interface SetupFlags {
  slackChannel?: string;
  slackApi?: string;
  linearTeam?: string;
  linearApi?: string;
  installService?: boolean;
  yes?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

function flagSettings(flags: SetupFlags): Settings {
  const slack = { channel: flags.slackChannel, api: flags.slackApi };
  const linear = { team: flags.linearTeam, api: flags.linearApi };
  const parsed = parseWith(settingsSchema, { slack, linear }, "the flags");
  if (!parsed.ok) throw new DroverError(parsed.problem);
  return parsed.value;
}

/** Empty where nothing is known. */
function knownDestination(service: Service, given: Settings, saved: Settings): Destination {
  const { target, variable } = SERVICES[service];
  const api = given[service]?.api ?? saved[service]?.api;
  return { target: target(given) ?? target(saved) ?? "", token: secret(variable) ?? "", api };
}

export async function setup(flags: SetupFlags): Promise<ExitCode> {
  const { dryRun = false } = flags;
  const [given, saved] = [flagSettings(flags), await loadSettings()];
  const output = Output.for(flags);
  const interactive = process.stdin.isTTY && output.isTerminal && !flags.yes && !flags.json;
  if (!interactive && !(flags.yes || flags.json || flags.slackChannel || flags.linearTeam || flags.installService)) {
    throw new DroverError('There is no terminal to ask on. Pass --yes and the flags that "drover setup --help" lists.');
  }
  const prompts = interactive ? await import("./setup-prompts.ts") : undefined;

  const connections: Partial<Record<Service, Connection>> = {};
  for (const service of SERVICE_NAMES) {
    const known = knownDestination(service, given, saved);
    const { name, key } = SERVICES[service];
    let connection: Connection = { state: "skipped", detail: `${name}: skipped; --${service}-${key} sets it up.` };
    if (prompts) connection = (await prompts.askToConnect(service, known, dryRun)) ?? connection;
    else {
      if (known.target) connection = await connect(service, known, dryRun);
      output.line(output.paint(connection.state === "failed" ? "red" : undefined, connection.detail));
    }
    connections[service] = connection;
  }

  const failed = Object.values(connections).some(({ state }) => state === "failed");
  const wanted = (flags.installService && !failed) || (await prompts?.askToInstall());
  const service = wanted ? await control("install", dryRun) : undefined;
  if (service)
    for (const line of describeChange("install", service, dryRun)) output.line(output.paint(undefined, line));
  else if (flags.installService) output.line("The service was not installed.");
  if (flags.json) printJson({ ...connections, service: service ?? null, dryRun });
  return failed ? ExitCode.couldNotRun : ExitCode.ok;
}
