import type { Clone } from "../git/clone.ts";
import { GitError } from "../git/git.ts";

export interface ConfiguredRemote {
  name: string;
  /** As the user wrote it. */
  written: string;
  /** After `insteadOf`. */
  rewritten: string;
  /** Set by `gh repo set-default`: `base` for this remote, or the `owner/name` of another repository. */
  ghResolved?: string;
}

export interface RemoteConfig {
  remotes: ConfiguredRemote[];
  chosen?: string;
  sshCommand?: string;
}

type Entry = [key: string, value: string];

const KEYS = String.raw`^(remote\..+\.(url|gh-resolved)|url\..+\.insteadof|drover\.remote|core\.sshcommand)$`;

async function readEntries(clone: Clone): Promise<Entry[]> {
  const { exitCode, stdout, stderr } = await clone.git.attempt(["config", "-z", "--get-regexp", KEYS]);
  if (exitCode > 1) throw new GitError(`git config failed: ${stderr.trim()}`);
  return [...stdout.matchAll(/([^\n\0]+)\n([^\0]+)\0/g)].map(([, key = "", value = ""]) => [key, value]);
}

/** The `[subsection, value]` of every `section.<subsection>.variable`. */
function subsections(entries: Entry[], section: string, variable: string): Entry[] {
  return entries
    .filter(([key]) => key.startsWith(`${section}.`) && key.endsWith(`.${variable}`))
    .map(([key, value]) => [key.slice(section.length + 1, -variable.length - 1), value]);
}

/** All that git's configuration says about remotes, from one process. `git remote -v` would hide the written URLs. */
export async function readRemoteConfig(clone: Clone): Promise<RemoteConfig> {
  const entries = await readEntries(clone);
  const latest = new Map(entries);
  const rewrites = subsections(entries, "url", "insteadof").sort(([, a], [, b]) => b.length - a.length);
  const remotes = subsections(entries, "remote", "url")
    // Git fetches from a remote's first URL.
    .filter(([name], index, all) => all.findIndex(([other]) => other === name) === index)
    .map(([name, written]): ConfiguredRemote => {
      const [replacement, prefix] = rewrites.find(([, start]) => written.startsWith(start)) ?? ["", ""];
      const rewritten = replacement + written.slice(prefix.length);
      return { name, written, rewritten, ghResolved: latest.get(`remote.${name}.gh-resolved`) };
    });
  return { remotes, chosen: latest.get("drover.remote"), sshCommand: latest.get("core.sshcommand") };
}
