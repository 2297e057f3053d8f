import { basename } from "node:path";

/** One simple command: the program, then its arguments, without quotes. */
export type Words = string[];

const WRAPPER =
  /^(\w+=.*|[!{}$]|if|then|elif|else|fi|do|done|while|until|time|env|exec|eval|nohup|sudo|doas|xargs|timeout|\d+[smh]?|xvfb-run|cross-env|npx|bunx|uvx|-.*)$/;
const TWO_WORD_WRAPPER =
  /^((uv|poetry|pipenv|pdm|pipx) run|(npm|pnpm|yarn|bundle) (exec|dlx)|python[\d.]* -m|(ba|z)?sh -\w*c)$/;

// Options of those wrappers whose value would otherwise pass for the program.
const TAKES_A_VALUE =
  /^(--(group|only-group|extra|with|with-requirements|python|from|package|project|directory)|-[pu])$/;

/** A command without what only leads up to it, such as `sudo`, `npx` or `then`. */
export function unwrap(words: Words): Words {
  if (TAKES_A_VALUE.test(words[0] ?? "")) return unwrap(words.slice(2));
  if (TWO_WORD_WRAPPER.test(words.slice(0, 2).join(" "))) return unwrap(words.slice(2));
  return WRAPPER.test(words[0] ?? "") ? unwrap(words.slice(1)) : words;
}

/**
 * Every command that a script could run. Unlike a shell it also looks inside quotes, since `sh -c` and its like run
 * what is there; so it may find too much, which only makes `init` more careful.
 */
export function commandsIn(script: string): Words[] {
  return callsIn(script).map(({ words }) => words);
}

/** The same commands, with whether each runs under `sudo`. A placeholder stays one word. */
export function callsIn(script: string): { words: Words; asRoot: boolean }[] {
  return script
    .replace(/\$\{\{ (\S+) \}\}/g, "$${{$1}}")
    .replace(/^([^"'\n]*[ \t]|[ \t]*)#.*$/gm, "$1")
    .replace(/\\\r?\n/g, " ")
    .replace(/\bcase .* in$[\s\S]*?\besac\b/gm, (block) => block.replace(/^[ \t]*[^\s()]+( *\| *[^\s()]+)*\)/gm, ""))
    .replace(/\d?>&[\d-]|&>/g, " ")
    .split(/[;|&\n()`]/)
    .map((part) => {
      const all: Words = part.replace(/["'\\]/g, "").match(/\S+/g) ?? [];
      const words = unwrap(all);
      return { words, asRoot: all.slice(0, all.length - words.length).some((word) => /^(sudo|doas)$/.test(word)) };
    })
    .filter(({ words }) => words.length > 0);
}

export function programOf(words: Words): string {
  return basename(words[0] ?? "").replace(/(?<=.)@.*/, "");
}

/** A command as text, with its program's folder and version left off. */
export function lineOf(words: Words): string {
  return [programOf(words), ...words.slice(1)].join(" ");
}

/** The same, without the package manager in `pnpm vitest`, which runs an installed program. */
export function binLineOf(words: Words): string {
  return lineOf(words).replace(/^(pnpm|yarn|bun)( run)? /, "");
}

/** Matches a line that begins with any of these, as whole words. */
export function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(`^(${patterns.map((one) => one.source).join("|")})( |$)`);
}

/** Text as one word of a shell script. */
export function quoted(text: string): string {
  return /^[\w./:@=,+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** The variables that the environment or the script itself gives a plain value. */
export function variablesIn(script: string, env: Record<string, string>): Map<string, string> {
  const assigned = [...script.matchAll(/\b(\w+)=("[^"\n]*"|'[^'\n]*'|(?:\$\{\{ \S+ \}\}|[^\s;])+)/g)];
  const values = new Map(Object.entries(env));
  for (const [, name = "", value = ""] of assigned) if (!/\$\(|`/.test(value)) values.set(name, value);
  return values;
}

export function withVariables(script: string, env: Record<string, string>): string {
  const values = variablesIn(script, env);
  return script.replace(/\$\{(\w+)\}|\$(\w+)/g, (whole, braced, bare) => values.get(braced ?? bare) ?? whole);
}

export function mentionsVariable(script: string, name: string): boolean {
  return new RegExp(`(\\$\\{?|env\\.|["'])${RegExp.escape(name)}\\b`).test(script);
}
