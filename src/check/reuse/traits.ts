// What a command that is no install can be told to do with packages, from its text and the repository's scripts.
import type { TreeEntry } from "../../git/tree.ts";
import { isLocked, isPackageJson } from "./installs.ts";

/** Each of these resolves the project's dependencies, which float unless the manager has a lockfile. */
const RESOLVES = {
  cargo: /\b(cargo|cross)( \+\S+)? (?!fmt\b)[a-z-]|\bmaturin\b/,
  uv: /\buv( -\S+)* (run|sync)\b/,
  deno: /\bdeno (run|test|check|task|install)\b/,
  swift: /\bswift (build|test|run)\b/,
  npm: /\bnpm (install|i|it)\b/,
  pnpm: /\bpnpm (install|i)\b/,
  yarn: /\byarn install\b/,
  bun: /\bbun (install|i)\b/,
  poetry: /\bpoetry (install|sync)\b/,
  bundle: /\bbundle install\b/,
};

const PATTERNS = {
  ...RESOLVES,
  fetchesNewest:
    /\b(npx|bunx|uvx|dlx|(pipx|uv tool) run|tox|nox|hatch|(pip[3x]?|gem|cargo|uv tool) install|uv run .*--with)\b|\b(npm|pnpm|yarn|bun|uv|cargo) (add|update|upgrade)\b|@(latest|next)\b/,
  /** It keeps an environment outside the checkout, under a name that it makes from the checkout's path. */
  keepsByPath: /\b(poetry|pipenv|hatch|pdm|bazel(isk)?)\b/,
  /** It has uv install a copy of a local project, whether or not the project's own environment holds it. */
  copiesProject: /--no-editable\b|\bUV_NO_EDITABLE\b|\b(uvx|uv tool)\b.*[ ="']\.(?!\w)|--with[ ="']+\./,
};

export type Trait = keyof typeof PATTERNS;
export const TRAITS = Object.keys(PATTERNS) as Trait[];

const SCRIPT_FILE =
  /\.(sh|bash|mk|just)$|(^|\/)(package\.json|(gnu)?makefile|\.?justfile|taskfile\.ya?ml|tox\.ini|noxfile\.py)$/i;
const RUNS_SCRIPTS =
  /\b(npm|pnpm|yarn|bun|turbo|lerna|nx|g?make|just|task|tox|nox)\b|\.(ba)?sh\b|(^|\s)(\.|bin|ci|scripts?)\/\w/;

export function traitsIn(text: string): Trait[] {
  return TRAITS.filter((trait) => PATTERNS[trait].test(text));
}

export function runsScripts(command: string): boolean {
  return RUNS_SCRIPTS.test(command);
}

export function holdsScripts({ path, mode }: TreeEntry): boolean {
  return SCRIPT_FILE.test(path) || (mode === "100755" && !/\.\w+$/.test(path));
}

/** The commands in such a file. */
export function scriptsIn(path: string, text: string): string {
  if (!isPackageJson(path))
    return text.replace(/^[ \t]*#.*/gm, "").replace(/\$[({](\w+)[)}]/g, (_, name) => name.toLowerCase());
  try {
    return Object.values(JSON.parse(text.trim()).scripts ?? {}).join("\n");
  } catch {
    return text;
  }
}

/** Whether a command with these traits may get other versions tomorrow. */
export function mayFloat(traits: Trait[], cwd: string, hasFile: (path: string) => boolean): boolean {
  return traits.some((trait) => trait === "fetchesNewest" || (trait in RESOLVES && !isLocked(trait, cwd, hasFile)));
}
