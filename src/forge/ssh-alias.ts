import { capture } from "../system/exec.ts";
import type { NetworkUrl } from "./remote-url.ts";

const TIMEOUT_MS = 3000;

export type AliasResolver = (url: NetworkUrl) => Promise<NetworkUrl>;

/** Replaces an ssh alias by the host that the user's ssh configuration gives it. `ssh -G` connects to nothing. */
export function aliasResolver(configuredCommand: string | undefined): AliasResolver {
  // Git's own ssh command may name another configuration file.
  const command = process.env.GIT_SSH_COMMAND || configuredCommand;
  const ssh = command ? ["sh", "-c", `${command} "$@"`, "ssh"] : ["ssh"];
  const answers = new Map<string, Promise<string>>();

  return async (url) => {
    const destination = url.user ? `${url.user}@${url.hostname}` : url.hostname;
    if (url.scheme !== "ssh" || destination.startsWith("-")) return url;
    const answer =
      answers.get(destination) ??
      capture([...ssh, "-G", destination], { timeout: TIMEOUT_MS }).then(({ stdout }) => stdout);
    answers.set(destination, answer);
    const settings = await answer;
    const port = url.port || (settings.match(/^port (?!22$)(\d+)$/m)?.[1] ?? "");
    return { ...url, hostname: settings.match(/^hostname (\S+)$/m)?.[1] ?? url.hostname, port };
  };
}
