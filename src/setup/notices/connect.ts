import { existsSync, realpathSync } from "node:fs";
import { parseEnv } from "node:util";
import { secretsPath } from "../../config/secrets.ts";
import { settingsPath } from "../../config/settings.ts";
import type { NoticeTarget } from "../../notify/notifier.ts";
import { describeFailure, SERVICES, type ServiceName } from "../../notify/services.ts";
import type { Store } from "../../store/store.ts";
import { DroverError } from "../../system/errors.ts";
import { readSaved, writeText } from "../../system/files.ts";
import { printable } from "../../system/text.ts";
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

/** Sets one variable and keeps every other line. */
function saveSecret(name: string, value: string): void {
  // The file may be a link into the user's dotfiles.
  const path = existsSync(secretsPath()) ? realpathSync(secretsPath()) : secretsPath();
  const before = (readSaved(path) ?? "").replace(/[^\n]$/, "$&\n");
  const assignment = new RegExp(`^([ \\t]*(?:export[ \\t]+)?${name})[ \\t]*=.*?([ \\t]+#.*)?$`, "gm");
  const replaced = before.replace(
    assignment,
    (_, start: string, comment: string = "") => `${start}=${value}${comment}`,
  );
  const expected = { ...parseEnv(before), [name]: value };
  const after = [replaced, `${before}${name}=${value}\n`].find((text) =>
    Bun.deepEquals({ ...parseEnv(text) }, expected),
  );
  if (!after) throw new DroverError(`Could not add ${name} to ${path}. Add it by hand.`);
  writeText(path, after, 0o600);
}
