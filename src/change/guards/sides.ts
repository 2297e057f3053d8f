import type { FileDiff } from "../../git/diff.ts";

export interface ChangedLine {
  /** Without comments, and with each string's content taken out. */
  code: string;
  /** Without comments. */
  text: string;
  changed: boolean;
}

/** What a hunk shows of a file before and after, without blank lines and comments. */
export interface Hunk {
  before: ChangedLine[];
  after: ChangedLine[];
}

const STRING = String.raw`"(?:\\.|[^"\\\n]){0,500}"|'(?:\\.|[^'\\\n]){0,500}'`;
// A comment that opens in the hunk may close beyond it.
const SLASHED = new RegExp(
  String.raw`${STRING}|\x60[^\x60\n]{0,500}\x60|(?<![:\\])//(?!go:build).*|(?<![^\s;{(,])/\*[^]*?(?:\*/|$)`,
  "g",
);
const HASHED = new RegExp(
  String.raw`(?<=^|\n)[ \t]*(?:"""[^]*?"""|'''[^]*?''')|(?<=^|\n)=begin[^]*?(?:\n=end|$)|${STRING}|(?<!\S)#.*`,
  "g",
);
const HASH_COMMENTS =
  /\.(py|rb|exs?|sh|bash|bats|toml|ini|cfg|ya?ml|mk)$|(^|\/)(\w*[Mm]akefile|[Jj]ustfile|Rakefile|\.rspec)$/;
const LONGEST_LINE = 2000;

function side(rows: string[], sign: "+" | "-", path: string): ChangedLine[] {
  const own = rows.filter((row) => row[0] === sign || row[0] === " ");
  const source = own.map((row) => row.slice(1, LONGEST_LINE).trimEnd()).join("\n");
  const without = (strings: boolean): string[] =>
    source
      .replace(HASH_COMMENTS.test(path) ? HASHED : SLASHED, (token) => {
        if (!/^(?!"""|''')["'`]/.test(token)) return token.replace(/[^\n]+/g, "");
        return strings ? '""' : token;
      })
      .split("\n");
  const [codes, texts] = [without(true), without(false)];
  return own
    .map((row, at) => ({
      code: codes[at]?.trimEnd() ?? "",
      text: texts[at]?.trimEnd() ?? "",
      changed: row[0] === sign,
    }))
    .filter(({ code }) => code);
}

export function sidesOf({ patch, path, oldPath }: FileDiff): Hunk[] {
  return patch
    .split("\n@@ ")
    .slice(1)
    .map((hunk) => hunk.split("\n").slice(1))
    .map((rows) => ({ before: side(rows, "-", oldPath), after: side(rows, "+", path) }));
}

export function indentOf({ code }: ChangedLine): number {
  return code.length - code.trimStart().length;
}
