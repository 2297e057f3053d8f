// Works out, from a failure in the sandbox, which of the user's settings would mend it.

import { homedir } from "node:os";
import { join } from "node:path";
import { storedSecrets } from "../config/secrets.ts";
import { repoSettings } from "../config/settings.ts";
import type { JobRepo } from "../repo/repo.ts";
import { IN_A_SHELL } from "../run/confinement.ts";
import { hasRegistryLogin, registryLogin, settingsPlaceOf, ungrantable } from "../run/grants.ts";
import { isForAgent } from "../system/for-agent.ts";
import { cacheDir, configDir, isInside, packageRoot, stateDir } from "../system/paths.ts";
import { isHarmless } from "../system/sandbox/harmless.ts";
import { coveredFolders } from "../system/sandbox/private-paths.ts";
import { TEMP_ROOT } from "../system/sandbox/temp.ts";
import { knownToolchains } from "../system/sandbox/toolchains.ts";
import { sentence } from "../system/text.ts";
import { npmRegistries, REGISTRY_SETTINGS, statOf } from "../system/user-paths.ts";

/** What is known of the failure. */
export interface Symptoms {
  /** The commands that failed and their logs. */
  text: string;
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
const A_HOME = /\$HOME\/|\$\{HOME\}\/|~\/|\/[^\s'"`]{0,500}?\/(?:tools|scratch)\/home\//g;
const A_PATH = /(?<![\w./:-])\/[\w.@+-][\w.@+/-]*/g;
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
    "Your registry login is withheld, because a commit that you did not make in your clone may have changed what the " +
    'install reads. If you trust what this one installs, run "drover check" on it once, and the sandbox will use that install.'
  );
}

function variablesIn(repo: JobRepo, text: string): string[] {
  const words = new Set(text.match(/\w+/g));
  // The service never had the user's variables, and knows only what the log calls unset.
  const named = [...withheldNames(repo).filter((name) => words.has(name)), ...unsetIn(text)];
  return [...new Set(named)].filter((name) => !ungrantable(repo).includes(name));
}

/** The paths that the user has and the sandbox hides, as the settings would name them. */
function filesIn(repo: JobRepo, text: string): string[] {
  const home = homedir();
  const named = text.replace(A_HOME, () => `${home}/`).match(A_PATH) ?? [];
  const covered = coveredFolders(repo.privatePaths);
  const prefixes = (process.env.PATH ?? "").split(":").map((folder) => join(folder, ".."));
  const shown = [packageRoot, TEMP_ROOT, ...knownToolchains(), ...prefixes.filter((one) => !isInside(home, one))];
  const barred = [configDir(), stateDir(), cacheDir(), ...repo.privatePaths];
  return [...new Set(named.map((path) => path.replace(/[./]+$/, "")))]
    .filter((path) => covered.some((folder) => folder !== path && isInside(path, folder)) && statOf(path))
    .filter((path) => ![...shown, ...barred].some((other) => isInside(path, other) || isInside(other, path)))
    .map((path) => (isInside(path, home) ? `~${path.slice(home.length)}` : path));
}

function listSetting(key: string, granted: string[], wanted: string[]): string[] {
  const more = wanted.filter((one) => !granted.includes(one)).slice(0, MOST_NAMED);
  return more.length > 0 ? [`${key} = [${[...granted, ...more].map((one) => JSON.stringify(one)).join(", ")}]`] : [];
}

/** Nothing when the symptoms point to nothing that the sandbox withholds. */
export function remedyFor(repo: JobRepo, { text, install }: Symptoms): string | undefined {
  const { grant_env = [], grant_files = [] } = repoSettings(repo.settings, repo.id) ?? {};
  const place = settingsPlaceOf(repo);
  if (CANNOT_BE_CONFINED.test(text)) return isForAgent() ? `${sentence(IN_A_SHELL)}.` : `Set sandbox = false ${place}.`;
  const files = filesIn(repo, text);
  const variables = variablesIn(repo, text);
  const login = registryLogin(repo);

  const usesLogin =
    lacksLogin(text) ||
    files.some((path) => REGISTRY_SETTINGS.includes(path.slice("~/".length))) ||
    variables.some((name) => name in login.env);
  if (install && usesLogin) return loginRemedy(repo);

  const settings = [
    ...listSetting("grant_env", grant_env, variables),
    ...listSetting("grant_files", grant_files, files),
  ];
  return settings.length > 0 ? `Set ${settings.join(" and ")} ${place}.` : undefined;
}

/** For a log that names nothing. `mentioned` are the withheld variables that the repository's files name. */
export function generalRemedy(repo: JobRepo, mentioned: string[] = []): string {
  const place = settingsPlaceOf(repo);
  const [guess] = listSetting("grant_env", repoSettings(repo.settings, repo.id)?.grant_env ?? [], mentioned);
  const general = `name what it needs in grant_env or grant_files${isForAgent() ? "" : ", or set sandbox = false"}`;
  return guess
    ? `Its log does not say what it lacks. Only if that is a variable which its files name, set ${guess} ${place}; else ${general} there.`
    : `${sentence(general)}, ${place}.`;
}
