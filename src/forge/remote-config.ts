import { type Git, GitError } from "../git/git.ts";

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

type Entry = [key: string, value: string];

const KEYS = String.raw`^((remote|url|branch|push)\.|drover\.remote$|core\.sshcommand$)`;

/** The `[subsection, value]` of every `section.<subsection>.variable`. */
function subsections(entries: Entry[], section: string, variable: string): Entry[] {
  return entries
    .filter(([key]) => key.startsWith(`${section}.`) && key.endsWith(`.${variable}`))
    .map(([key, value]) => [key.slice(section.length + 1, -variable.length - 1), value]);
}

/** Applies the longest rule of that kind, if one fits. Of two as long, git takes the URL that had any rule first. */
function rewrite(entries: Entry[], variable: string, url: string): string | undefined {
  const byUrl = Map.groupBy(subsections(entries, "url", variable), ([base]) => base);
  const rules = [...byUrl.values()].flat().sort(([, a], [, b]) => b.length - a.length);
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

/** All that git's settings say about remotes and pushes, from one process. `git remote -v` would hide the written URLs. */
export class RemoteConfig {
  private constructor(private readonly entries: Entry[]) {}

  static async read(git: Git): Promise<RemoteConfig> {
    const { exitCode, stdout, stderr } = await git.attempt(["config", "-z", "--get-regexp", KEYS]);
    if (exitCode > 1) throw new GitError(`git config failed: ${stderr.trim()}`);
    return new RemoteConfig(
      [...stdout.matchAll(/([^\n\0]+)\n([^\0]*)\0/g)].map(([, key = "", value = ""]) => [key, value]),
    );
  }

  /** `key` is as git lists it: in lower case, apart from a name in the middle. An empty value unsets it. */
  setting(key: string): string | undefined {
    return this.entries.findLast(([known]) => known === key)?.[1] || undefined;
  }

  /** The remotes, and any `urls` that stand in for one. */
  remotes(urls: string[] = []): ConfiguredRemote[] {
    const entries = this.entries.filter(([, value]) => value);
    const names = new Set([...subsections(entries, "remote", "url").map(([name]) => name), ...urls]);
    return [...names].map((name) => remoteIn(entries, name));
  }
}
