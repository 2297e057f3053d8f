// Works out, from a failure in the sandbox, which of the user's settings would mend it.

import { homedir } from "node:os";
import { join } from "node:path";
import { storedSecrets } from "../config/secrets.ts";
import { repoSettings } from "../config/settings.ts";
import type { JobRepo } from "../repo/repo.ts";
import { hasRegistryLogin, registryLogin, settingsPlaceOf, ungrantable } from "../run/grants.ts";
import { cacheDir, configDir, isInside, stateDir } from "../system/paths.ts";
import { isHarmless } from "../system/sandbox/harmless.ts";
import { npmRegistries, REGISTRY_SETTINGS, statOf } from "../system/user-paths.ts";

/** What is known of the failure. */
export interface Symptoms {
  /** The commands that failed and their logs. */
  text: string;
  /** What the repository's own files mention of `withheldNames`. */
  mentioned?: string[];
  /** One of those commands installs packages. */
  install: boolean;
}

const REFUSED_LOGIN =
  /\bE40[13]\b|\bENEEDAUTH\b|ERR_PNPM_FETCH_40[13]|\b40[13]\b.{0,20}\b(unauthori[sz]ed|forbidden)|(status( code)?|error|http):? 40[13]\b|authentication (is )?required|invalid authentication|no token found|could not read Username/i;

/** What drover's stand-ins for Xcode say, and what macOS says to a sandbox inside another. */
const CANNOT_BE_CONFINED = /cannot run in drover's sandbox|sandbox_apply: Operation not permitted/;

const SAYS_UNSET =
  /\b([A-Z][A-Z\d]*_[A-Z\d_]+)\b['"`]?:? (?:environment variable |env var )?(?:is |was |must be )?(?:not set|unset|required|missing|undefined|not defined|set$|unbound variable|parameter (?:null or )?not set)|(?:KeyError|[Mm]issing (?:required )?(?:env(?:ironment)? var(?:iable)?)?):? ?['"`]?([A-Z][A-Z\d]*_[A-Z\d_]+)\b/gm;
/** A shell, a terminal or a package manager sets these for itself. */
const OF_THE_SESSION =
  /^(_|(OLD)?PWD|SHLVL|TMPDIR|HOSTNAME|EDITOR|VISUAL|PAGER|DISPLAY|COLOR(TERM)?|DEBUG|NODE|INIT_CWD|LS_COLORS|(XDG|SSH|DBUS|TERM|DROVER|GIT|npm)_\w+)$/;
const IN_A_HOME = /(?:\$HOME|\$\{HOME\}|~|\/(?:tools|scratch)\/home)\/([\w.@+-][\w.@+/-]*)/g;
const MOST_NAMED = 8;

/** The user's variables that the sandbox lacks and could be given. */
export function withheldNames(repo: JobRepo): string[] {
  const barred = [...ungrantable(repo), ...(repoSettings(repo.settings, repo.id)?.grant_env ?? [])];
  return Object.entries({ ...storedSecrets(), ...process.env })
    .filter(([name, value = ""]) => /^\w{3,}$/.test(name) && !isHarmless(name, value) && !OF_THE_SESSION.test(name))
    .flatMap(([name]) => (barred.includes(name) ? [] : name));
}

export function unsetIn(text: string): string[] {
  return [...text.matchAll(SAYS_UNSET)].flatMap(([, before, after]) => before ?? after ?? []);
}

/** Some registries deny that a package exists to whoever has not logged in. */
export function lacksLogin(log: string): boolean {
  const isAboutScope = (line: string): boolean =>
    /\bE?404\b/.test(line) && npmRegistries().some(([scope]) => scope && line.includes(scope));
  return REFUSED_LOGIN.test(log) || log.split("\n").some(isAboutScope);
}

export function loginRemedy(repo: JobRepo): string {
  if (!hasRegistryLogin(repo)) return `Set registry_login = true ${settingsPlaceOf(repo)}.`;
  return (
    "Your registry login goes only to an install that is the base's or your own. If you trust what this commit " +
    'installs, run "drover check" on it once, and the sandbox will use that install.'
  );
}

function variablesIn(repo: JobRepo, text: string): string[] {
  const words = new Set(text.match(/\w+/g));
  // The service never had the user's variables, and knows only what the log calls unset.
  const named = [...withheldNames(repo).filter((name) => words.has(name)), ...unsetIn(text)];
  return [...new Set(named)].filter((name) => !ungrantable(repo).includes(name));
}

/** Paths from the home that the user has, and the sandbox lacks. */
function filesIn(repo: JobRepo, text: string): string[] {
  const named = [...text.replaceAll(`${homedir()}/`, "~/").matchAll(IN_A_HOME)];
  const hidden = [configDir(), stateDir(), cacheDir(), ...repo.privatePaths];
  const onPath = (process.env.PATH ?? "").split(":").map((folder) => join(folder, ".."));
  const paths = named.map(([, path = ""]) => path.replace(/[./]+$/, ""));
  return [...new Set(paths)].filter((path) => {
    const real = join(homedir(), path);
    const isToolchain = onPath.some(
      (prefix) => prefix !== homedir() && isInside(prefix, homedir()) && isInside(real, prefix),
    );
    return path && statOf(real) && !isToolchain && !hidden.some((own) => isInside(real, own) || isInside(own, real));
  });
}

function listSetting(key: string, granted: string[], wanted: string[]): string[] {
  const more = wanted.filter((one) => !granted.includes(one)).slice(0, MOST_NAMED);
  return more.length > 0 ? [`${key} = [${[...granted, ...more].map((one) => JSON.stringify(one)).join(", ")}]`] : [];
}

/** Nothing when the symptoms point to nothing that the sandbox withholds. */
export function remedyFor(repo: JobRepo, { text, mentioned = [], install }: Symptoms): string | undefined {
  const { grant_env = [], grant_files = [] } = repoSettings(repo.settings, repo.id) ?? {};
  const place = settingsPlaceOf(repo);
  if (CANNOT_BE_CONFINED.test(text)) return `Set sandbox = false ${place}.`;
  const files = filesIn(repo, text);
  const variables = variablesIn(repo, text);
  const login = registryLogin(repo);

  const usesLogin =
    lacksLogin(text) ||
    files.some((path) => REGISTRY_SETTINGS.includes(path)) ||
    variables.some((name) => name in login.env);
  if (install && usesLogin) return loginRemedy(repo);

  const settings = [
    ...listSetting("grant_env", grant_env, variables.length + files.length > 0 ? variables : mentioned),
    ...listSetting(
      "grant_files",
      grant_files,
      files.map((path) => `~/${path}`),
    ),
  ];
  return settings.length > 0 ? `Set ${settings.join(" and ")} ${place}.` : undefined;
}

export function generalRemedy(repo: JobRepo): string {
  return `Name what it needs in grant_env or grant_files, or set sandbox = false, ${settingsPlaceOf(repo)}.`;
}
