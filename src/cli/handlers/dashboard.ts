import { DroverError, ExitCode } from "../../system/errors.ts";
import { onAbort } from "../../system/interrupt.ts";
import { serveDashboard } from "../../web/server.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";

export interface DashboardFlags {
  port?: number;
  open: boolean;
  json?: boolean;
}

const HIGHEST_PORT = 65_535;

export async function dashboardCommand({ port = 0, ...flags }: DashboardFlags): Promise<ExitCode> {
  if (port > HIGHEST_PORT) throw new DroverError(`--port is at most ${HIGHEST_PORT}.`);
  const context = { ...contextFor("dashboard", flags), attended: false };
  const { output } = context;
  const interrupt = context.interrupt();
  const served = await serveDashboard(port, context);
  output.line(`The dashboard is at ${served.url}`);
  output.line(output.paint("dim", "Anyone with that address can act as you. Ctrl-C stops it."));
  if (flags.json) printJson({ url: served.url });
  const opener = flags.open && Bun.which(process.platform === "darwin" ? "open" : "xdg-open");
  if (opener)
    Bun.spawn([opener, served.ticketUrl()], { stdio: ["ignore", "ignore", "ignore"], detached: true }).unref();

  await new Promise<void>((resolve) => onAbort(interrupt.stop, resolve));
  await served.close();
  return ExitCode.ok;
}
