import { basename } from "node:path";

/** One simple command: the program, then its arguments, without quotes. */
export type Words = string[];

const WRAPPER =
  /^(\w+=.*|[!{}$]|if|then|elif|else|fi|do|done|while|until|time|env|exec|eval|nohup|sudo|timeout|\d+[smh]?|xvfb-run|cross-env|npx|bunx|uvx|-.*)$/;
const TWO_WORD_WRAPPER =
  /^((uv|poetry|pipenv|pdm|pipx) run|(npm|pnpm|yarn|bundle) (exec|dlx)|python[\d.]* -m|(ba|z)?sh -\w*c)$/;

function unwrap(words: Words): Words {
  if (TWO_WORD_WRAPPER.test(words.slice(0, 2).join(" "))) return unwrap(words.slice(2));
  return WRAPPER.test(words[0] ?? "") ? unwrap(words.slice(1)) : words;
}

/**
 * Every command that a script could run. Unlike a shell it also looks inside quotes, since `sh -c` and its like run
 * what is there; so it may find too much, which only makes `init` more careful.
 */
export function commandsIn(script: string): Words[] {
  return script
    .replace(/^([^"'\n]*[ \t]|[ \t]*)#.*$/gm, "$1")
    .replace(/\\\r?\n/g, " ")
    .replace(/\d?>&[\d-]|&>/g, " ")
    .split(/[;|&\n()`]/)
    .map((part) => unwrap(part.replace(/["'\\]/g, "").match(/\S+/g) ?? []))
    .filter((words) => words.length > 0);
}

export function programOf(words: Words): string {
  return basename(words[0] ?? "").replace(/(?<=.)@.*/, "");
}

/** Fills in the variables that the environment or the script itself gives a plain value. */
export function withVariables(script: string, env: Record<string, string>): string {
  const assigned = [...script.matchAll(/\b(\w+)=("[^"\n]*"|'[^'\n]*'|[^\s;]+)/g)];
  const values = new Map(Object.entries(env));
  for (const [, name = "", value = ""] of assigned) values.set(name, value);
  return script.replace(/\$\{(\w+)\}|\$(\w+)/g, (whole, braced, bare) => values.get(braced ?? bare) ?? whole);
}

export function mentionsVariable(script: string, name: string): boolean {
  return new RegExp(`(\\$\\{?|env\\.|["'])${RegExp.escape(name)}\\b`).test(script);
}
