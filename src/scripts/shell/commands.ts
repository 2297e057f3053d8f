import { basename } from "node:path";
import { shellWord } from "../../system/text.ts";
import { DEEPEST_NESTING, flattened, hereDocumentsIn, readWord, tokensOf } from "./tokens.ts";

/** One simple command: the program, then its arguments, without quotes. */
export type Words = string[];

const WRAPPER =
  /^(\w+=.*|[!{}$]|if|then|elif|else|fi|do|done|while|until|time|env|exec|eval|nohup|sudo|doas|xargs|timeout|\d+[smh]?|xvfb-run|cross-env|npx|bunx|uvx|-.*)$/;
const TWO_WORD_WRAPPER =
  /^((uv|poetry|pipenv|pdm|pipx) run|(npm|pnpm|yarn|bundle) (exec|dlx)|python[\d.]* -m|(ba|z)?sh -\w*c|function [\w:.-]+)$/;

// Options of those wrappers whose value would otherwise pass for the program.
const TAKES_A_VALUE =
  /^(--(group|only-group|extra|with|with-requirements|python|from|package|project|directory)|-[pu])$/;

/** Programs that never run their arguments, so that `mkdir release` and `pytest deploy` mean nothing. */
export const INERT =
  /^(echo|printf|cd|ls|cat|cp|mv|rm|mkdir|touch|chmod|grep|sed|test|\[\[?|for|case|unset|export|local|read|declare|tar|zip|pytest|jest|vitest|eslint|prettier|ruff|mypy|shellcheck)$/;
const ASSIGNMENT = /^\w+\+?=/;
const CASE_PATTERN = /^[ \t]*[^\s()|]+( *\| *[^\s()|]+)*\)/gm;
/** What is no whole `case` is matched too, or each later `case` would search the same text again. */
const CASE_BLOCK = /\bcase (?:.* in\r?$[\s\S]*?(?:\b(esac)\b|(?![\s\S]))|.*)/gm;
const SAVES_OUTPUT = />\s*(?![\s>]|\/dev\/|\$\{?\w+_(ENV|OUTPUT|PATH|STEP_SUMMARY)\b)/;

/** A command without what only leads up to it, such as `sudo`, `npx` or `then`. */
export function unwrap(words: Words): Words {
  for (let at = 0; ; ) {
    if (TAKES_A_VALUE.test(words[at] ?? "") || TWO_WORD_WRAPPER.test(words.slice(at, at + 2).join(" "))) at += 2;
    else if (WRAPPER.test(words[at] ?? "")) at++;
    else return words.slice(at);
  }
}

/**
 * Every command that a script could run. Unlike a shell it also looks inside quotes, since `sh -c` and its like run
 * what is there; so it may find too much, which only makes `init` more careful.
 */
export function commandsIn(script: string): Words[] {
  return callsIn(script).map(({ words }) => words);
}

const QUOTE = /["']/g;
const quotesIn = (text: string): number => text.match(QUOTE)?.length ?? 0;

interface Call {
  words: Words;
  asRoot: boolean;
}

/** One command as it is written, then those in its substitutions and its quotes. */
function callsOf(written: string[], isPiped: boolean, depth: number): Call[] {
  const within = (script: string): Call[] => callsAt(script, depth + 1);
  const read = written.map((word) => ({ ...readWord(word), isAssignment: ASSIGNMENT.test(word) }));
  const start = read.findIndex(({ isAssignment }) => !isAssignment);
  const texts = (start < 0 ? [] : read.slice(start)).map(({ text }) => text);
  const split = (text: string): Words => text.replace(/["'\\]/g, "").match(/\S+/g) ?? [];
  const isText = INERT.test(programOf(unwrap(texts))) && !isPiped && !SAVES_OUTPUT.test(texts.join(" "));
  // A word of several lines is searched in any case, since a stray quote would hide the commands after it.
  const isScript = (text: string, at: number): boolean =>
    quotesIn(written[start + at] ?? "") > 0 && (text.includes("\n") || (!isText && /[;|&()`]/.test(text)));
  const first = texts.findIndex(isScript);
  const isTheCommand = first >= 0 && unwrap(texts.slice(0, first).flatMap(split)).length === 0;
  // The later lines of a quoted script are commands of their own, not more arguments.
  const all = (isTheCommand ? texts.slice(0, first) : texts).flatMap((text, at) =>
    split(isScript(text, at) ? text.trim().replace(/\n.*/s, "") : text),
  );
  const words = unwrap(all);
  const asRoot = all.slice(0, all.length - words.length).some((word) => /^(sudo|doas)$/.test(word));
  // Each search has fewer quotes than the one before, or an array's or a stray one would be found without end.
  const quotedCalls = texts.flatMap((text, at) => {
    if (!isScript(text, at)) return [];
    return within(quotesIn(text) < quotesIn(written[start + at] ?? "") ? text : text.replace(QUOTE, ""));
  });
  return [
    ...(words.length > 0 ? [{ words, asRoot }] : []),
    ...read.flatMap(({ scripts }) => scripts).flatMap(within),
    ...quotedCalls.map((call) => ({ ...call, asRoot: call.asRoot || asRoot })),
  ];
}

function callsAt(script: string, depth: number): Call[] {
  const text = (depth < DEEPEST_NESTING ? script : flattened(script))
    .replace(/\$\{\{ (\S+) \}\}/g, "$${{$1}}")
    .replace(CASE_BLOCK, (block, end) => (end ? block.replace(CASE_PATTERN, "") : block));
  const calls: Call[][] = [];
  let written: string[] = [];
  for (const { text: token, isOperator } of [...tokensOf(text), { text: "\n", isOperator: true }]) {
    if (isOperator && !/[<>]/.test(token)) {
      if (written.length > 0) calls.push(callsOf(written, token === "|", depth));
      written = [];
    } else if (!isOperator || !/&[\d-]/.test(token)) written.push(isOperator ? token.replace("&", "") : token);
  }
  return [...calls.flat(), ...hereDocumentsIn(text).flatMap((document) => callsAt(document, depth + 1))];
}

/** The same commands, with whether each runs under `sudo`. A placeholder stays one word. */
export function callsIn(script: string): Call[] {
  return callsAt(script, 0);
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
  return /^[\w./:@=,+-]+$/.test(text) ? text : shellWord(text);
}

/** The variables that the environment or the script itself gives a plain value. */
export function variablesIn(script: string, env: Record<string, string>): Map<string, string> {
  const assigned = [...script.matchAll(/\b(\w+)=("[^"\n]*"|'[^'\n]*'|(?:\$\{\{ \S+ \}\}|[^\s;])+)/g)];
  const values = new Map(Object.entries(env));
  for (const [, name = "", value = ""] of assigned) if (!/\$\(|`/.test(value)) values.set(name, value);
  return values;
}

/** A value must not pair up with the script's own quotes and brackets, or it would hide the commands after it. */
export function withVariables(script: string, env: Record<string, string>): string {
  const values = variablesIn(script, env);
  return script.replace(/\$\{(\w+)\}|\$(\w+)/g, (whole, braced, bare) => {
    const value = values.get(braced ?? bare)?.replace(/["'\\]/g, "");
    return value !== undefined && value.split(/[{(]/).length === value.split(/[})]/).length ? value : whole;
  });
}

export function mentionsVariable(script: string, name: string): boolean {
  return new RegExp(`(\\$\\{?|env\\.|["'])${RegExp.escape(name)}\\b`).test(script);
}
