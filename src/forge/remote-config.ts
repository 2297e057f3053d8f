import type { Clone } from "../git/clone.ts";
import { GitError } from "../git/git.ts";

export interface Spelling {
  /** As the user wrote it. */
  written: string;
  /** After `insteadOf`. */
  rewritten: string;
}

export interface ConfiguredRemote extends Spelling {
  name: string;
  /** Where a push goes, after `pushurl` and `pushInsteadOf`. Git pushes to each. */
  pushedTo: Spelling[];
  /** Set by `gh repo set-default`: `base` for this remote, or the `owner/name` of another repository. */
  ghResolved?: string;
}

export interface RemoteConfig {
  remotes: ConfiguredRemote[];
  chosen?: string;
  sshCommand?: string;
}

type Entry = [key: string, value: string];

const KEYS = String.raw`^(remote\..+\.(url|pushurl|gh-resolved)|url\..+\.(push)?insteadof|drover\.remote|core\.sshcommand)$`;

async function readEntries(clone: Pick<Clone, "git">): Promise<Entry[]> {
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

/** Applies the longest rule of that kind, if one fits. */
function rewrite(entries: Entry[], variable: string, url: string): string | undefined {
  const rules = subsections(entries, "url", variable).sort(([, a], [, b]) => b.length - a.length);
  const rule = rules.find(([, start]) => url.startsWith(start));
  return rule && rule[0] + url.slice(rule[1].length);
}

/** As in git, a name that has no URL is itself one. */
function remoteIn(entries: Entry[], name: string): ConfiguredRemote {
  const values = (variable: string): string[] =>
    entries.flatMap(([key, value]) => (key === `remote.${name}.${variable}` ? [value] : []));
  const spelled = (written: string): Spelling => ({
    written,
    rewritten: rewrite(entries, "insteadof", written) ?? written,
  });
  // Git fetches from a remote's first URL.
  const [first = name, ...others] = values("url");
  const urls = [first, ...others];
  const redirected = urls.flatMap((written) => {
    const rewritten = rewrite(entries, "pushinsteadof", written);
    return rewritten ? [{ written, rewritten }] : [];
  });
  const pushedTo = [values("pushurl").map(spelled), redirected].find(({ length }) => length > 0) ?? urls.map(spelled);
  return { name, ...spelled(first), pushedTo, ghResolved: values("gh-resolved").at(-1) };
}

/**
 * All that git's configuration says about remotes, and about any `urls` that stand in for one, from one process.
 * `git remote -v` would hide the written URLs.
 */
export async function readRemoteConfig(clone: Pick<Clone, "git">, urls: string[] = []): Promise<RemoteConfig> {
  const entries = await readEntries(clone);
  const latest = new Map(entries);
  const names = new Set([...subsections(entries, "remote", "url").map(([name]) => name), ...urls]);
  const remotes = [...names].map((name) => remoteIn(entries, name));
  return { remotes, chosen: latest.get("drover.remote"), sshCommand: latest.get("core.sshcommand") };
}
