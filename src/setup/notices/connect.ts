import { settingsPath } from "../../config/settings.ts";
import type { NoticeTarget } from "../../notify/notifier.ts";
import { describeFailure, SERVICES, type ServiceName } from "../../notify/services.ts";
import type { Store } from "../../store/store.ts";
import { readSaved } from "../../system/files.ts";
import { printable } from "../../system/text.ts";
import { saveSecret } from "./secrets-file.ts";
import { saveSettings, withSetting } from "./settings-file.ts";

export interface NoticeConnection {
  state: "saved" | "valid" | "skipped" | "failed";
  detail: string;
}

/** Tries a token and a channel or team on the service itself, and saves them only if they work. */
export async function connectService(
  store: Store,
  service: ServiceName,
  destination: NoticeTarget,
  dryRun: boolean,
): Promise<NoticeConnection> {
  const { name, variable, key, open } = SERVICES[service];
  const { token, target, api } = destination;
  try {
    if (!token) throw new Error(`set ${variable} in the environment`);
    if (/[^!-~]|["'`#]/.test(token)) throw new Error(`${variable} holds a space or an unusual character`);
    let settings = withSetting(readSaved(settingsPath()) ?? "", service, key, target);
    if (api) settings = withSetting(settings, service, "api", api);
    const place = printable(await (await open(destination, store.memos)).validate(dryRun));
    if (dryRun) return { state: "valid", detail: `${name}: the token works; would save it and ${place}.` };
    saveSecret(variable, token);
    saveSettings(settings);
    return { state: "saved", detail: `${name}: saved ${place}.` };
  } catch (error) {
    return { state: "failed", detail: describeFailure(service, error, token) };
  }
}
