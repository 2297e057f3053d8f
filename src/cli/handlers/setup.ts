import type { ServiceName } from "../../notify/services.ts";
import { connectNotices, readNoticeServices } from "../../ops/notices.ts";
import { controlService } from "../../ops/service.ts";
import type { NoticeConnection } from "../../setup/notices/connect.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import { describeServiceChange } from "./service.ts";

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

export async function setupCommand(flags: SetupFlags): Promise<ExitCode> {
  const { dryRun = false } = flags;
  const services = await readNoticeServices({
    slack: { channel: flags.slackChannel, api: flags.slackApi },
    linear: { team: flags.linearTeam, api: flags.linearApi },
  });
  const context = contextFor("setup", flags);
  const { output } = context;
  const interactive = process.stdin.isTTY && output.isTerminal && !flags.yes && !flags.json;
  if (!interactive && !(flags.yes || flags.json || flags.slackChannel || flags.linearTeam || flags.installService)) {
    throw new DroverError('There is no terminal to ask on. Pass --yes and the flags that "drover setup --help" lists.');
  }
  const prompts = interactive ? await import("./setup-prompts.ts") : undefined;

  const connections: Partial<Record<ServiceName, NoticeConnection>> = {};
  for (const one of services) {
    const { service, name, key, known } = one;
    let connection: NoticeConnection = {
      state: "skipped",
      detail: `${name}: skipped; --${service}-${key} sets it up.`,
    };
    if (prompts) connection = (await prompts.askToConnect(context, one, dryRun)) ?? connection;
    else {
      if (known.target) connection = await connectNotices(context, { service, ...known, dryRun });
      output.line(output.paint(connection.state === "failed" ? "red" : undefined, connection.detail));
    }
    connections[service] = connection;
  }

  const failed = Object.values(connections).some(({ state }) => state === "failed");
  const wanted = (flags.installService && !failed) || (await prompts?.askToInstall());
  const service = wanted ? await controlService(context, { verb: "install", dryRun }) : undefined;
  if (service)
    for (const line of describeServiceChange("install", service, dryRun)) output.line(output.paint(undefined, line));
  else if (flags.installService) output.line("The service was not installed.");
  if (flags.json) printJson({ ...connections, service: service ?? null, dryRun });
  return failed ? ExitCode.couldNotRun : ExitCode.ok;
}
