// Setting up Slack and Linear.

import * as v from "valibot";
import { parseWith } from "../config/schema.ts";
import { secret } from "../config/secrets.ts";
import { loadSettings } from "../config/settings.ts";
import { settingsSchema } from "../config/settings-schema.ts";
import type { NoticeTarget } from "../notify/notifier.ts";
import type { ServiceName } from "../notify/services.ts";
import { SERVICE_NAMES, SERVICES } from "../notify/services.ts";
import type { NoticeConnection } from "../setup/notices/connect.ts";
import { connectService } from "../setup/notices/connect.ts";
import { DroverError } from "../system/errors.ts";
import type { OpContext } from "./context.ts";
import { checked, maybeText } from "./context.ts";

export interface NoticeService {
  service: ServiceName;
  name: string;
  /** The setting that names its target. */
  key: string;
  /** From what was given, else from what is saved. Empty where nothing is known. */
  known: NoticeTarget;
}

export interface NoticeInput {
  slack?: { channel?: string; api?: string };
  linear?: { team?: string; api?: string };
}

export async function readNoticeServices(input: NoticeInput): Promise<NoticeService[]> {
  const parsed = parseWith(settingsSchema, input, "the flags");
  if (!parsed.ok) throw new DroverError(parsed.problem);
  const [given, saved] = [parsed.value, await loadSettings()];
  return SERVICE_NAMES.map((service) => {
    const { name, key, target, variable } = SERVICES[service];
    const api = given[service]?.api ?? saved[service]?.api;
    return {
      service,
      name,
      key,
      known: { target: target(given) ?? target(saved) ?? "", token: secret(variable) ?? "", api },
    };
  });
}

const connectInput = v.object({
  service: v.picklist(SERVICE_NAMES),
  target: v.string(),
  token: v.string(),
  api: maybeText,
  dryRun: v.boolean(),
});

export function connectNotices(
  { store }: OpContext,
  input: v.InferInput<typeof connectInput>,
): Promise<NoticeConnection> {
  const { service, dryRun, ...destination } = checked(connectInput, input);
  return connectService(store, service, destination, dryRun);
}
