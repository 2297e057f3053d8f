import type { Settings } from "../config/settings.ts";
import type { Memos } from "../store/memos.ts";
import { messageOf } from "../system/errors.ts";
import { masked } from "../system/redact.ts";
import { printable } from "../system/text.ts";
import type { NoticeTarget, Notifier } from "./notifier.ts";

export type ServiceName = "slack" | "linear";

interface Description {
  name: string;
  variable: string;
  /** The setting that names the target. */
  key: string;
  target(settings: Settings): string | undefined;
  open(destination: NoticeTarget, memos: Memos): Promise<Notifier>;
}

export const SERVICES: Record<ServiceName, Description> = {
  slack: {
    name: "Slack",
    variable: "SLACK_BOT_TOKEN",
    key: "channel",
    target: (settings) => settings.slack?.channel,
    open: async (destination, memos) => new (await import("./slack.ts")).Slack(destination, memos),
  },
  linear: {
    name: "Linear",
    variable: "LINEAR_API_KEY",
    key: "team",
    target: (settings) => settings.linear?.team,
    open: async (destination) => new (await import("./linear.ts")).Linear(destination),
  },
};

export const SERVICE_NAMES = Object.keys(SERVICES) as ServiceName[];

/** What went wrong, on one line. An HTTP client may quote a header in its error, and a proxy the whole request. */
export function describeFailure(service: ServiceName, error: unknown, token: string | undefined): string {
  const message = masked(messageOf(error), [token]);
  return `${SERVICES[service].name}: ${printable(message).replace(/\s+/g, " ").slice(0, 300)}`;
}
