const CLOSERS: Record<string, string> = { "(": ")", "{": "}" };
const OPERATOR = /\d*[<>]&[\d-]+|&?>>?\|?|\d+>>?|<+|&&|\|\||[;&|()\n]/y;
const SKIPPED = /[ \t]+|\\\n|#.*/y;
const PLAIN = /[^$<="'`\\]+/y;
const ESCAPE_IN_QUOTES = /^\\(\n|(?=[$`"\\]))/;
const HERE_DOCUMENT = /(?<!<)<<-?[ \t]*["'\\]?([A-Za-z_]\w*)["']?/y;
const LONE_NAME = /(?<=\n)[ \t]*(\w+)(?=\n|$)/g;
/** Between these, a `)` may end a pattern and close nothing. */
const CASE = /(?<![^\s;&|(])case\s+\S+\s+in\s/y;
const ESAC = /(?<![^\s;])esac\b/y;
const COMMENT = /(?<![^\s;&|(])#.*/y;
/** Each level of nesting reads its text again, so what lies deeper than this is read flat. */
export const DEEPEST_NESTING = 12;

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

/** A script with nothing nested in it. Whatever was is on a line of its own, so that no command is lost. */
export function flattened(script: string): string {
  return script.replace(/[$<=]?[({]|[)}"'`]|<</g, "\n");
}

/** A quotation or a substitution that has yet to end. */
interface OpenPart {
  opener: string;
  depth: number;
  cases: number;
}

/** Where the quotation, substitution or single character that begins at `start` ends. */
export function endOfPart(text: string, start: number, inQuotes: boolean = false): number {
  const open: OpenPart[] = [];
  const enter = (at: number, isQuoted: boolean): number => {
    const [first = "", second = ""] = [text[at], text[at + 1]];
    if (first === "\\") return at + 2;
    if (first === "`" || (first === "'" && !isQuoted)) return text.indexOf(first, at + 1) + 1 || text.length;
    const isBracket = first === "$" ? second in CLOSERS : !isQuoted && second === "(" && /[=<]/.test(first);
    if (isBracket || first === '"') open.push({ opener: isBracket ? second : first, depth: 1, cases: 0 });
    return at + (isBracket ? 2 : 1);
  };
  let at = enter(start, inQuotes);
  for (let part = open.at(-1); part && at < text.length; part = open.at(-1)) {
    const [holdsCommands, isQuote] = [part.opener === "(", part.opener === '"'];
    if (holdsCommands && text[at] === "c" && matchAt(CASE, text, at)) part.cases++;
    else if (part.cases > 0 && matchAt(ESAC, text, at)) part.cases--;
    if (holdsCommands && text[at] === "#") at += (matchAt(COMMENT, text, at) ?? "#").length;
    else if (part.cases > 0) at = enter(at, false);
    else if (text[at] === (CLOSERS[part.opener] ?? '"')) [at, part.depth] = [at + 1, part.depth - 1];
    else if (text[at] === part.opener) [at, part.depth] = [at + 1, part.depth + 1];
    else at = enter(at, isQuote);
    if (part.depth === 0) open.pop();
  }
  return at;
}

/** Finds a pattern's next match for places that only move on, and so searches no stretch twice. */
function seeker(text: string, pattern: RegExp): (from: number) => number {
  let found = -1;
  return (from) => {
    if (found >= from) return found;
    pattern.lastIndex = from;
    found = pattern.exec(text)?.index ?? text.length;
    return found;
  };
}

/** Finds the next line that holds a name alone, likewise. */
function nameSeeker(text: string): (name: string, from: number) => RegExpExecArray | undefined {
  const lines = Map.groupBy([...text.matchAll(LONE_NAME)].reverse(), ([, name]) => name);
  return (name, from) => {
    const own = lines.get(name) ?? [];
    while ((own.at(-1)?.index ?? from) < from) own.pop();
    return own.at(-1);
  };
}

/** A `<<` in quotes or a comment begins none, as in `echo "notes<<EOF"`, but one in a substitution there does. */
function splitHereDocuments(script: string): { text: string; documents: string[] } {
  const text = script.replaceAll("\r\n", "\n");
  if (!text.includes("<<")) return { text, documents: [] };
  const [endOfLine, lineWith] = [seeker(text, /\n/g), nameSeeker(text)];
  const [documents, open, kept]: [string[], string[], string[]] = [[], [], []];
  let keptUpTo = 0;
  const leaveOut = (start: number, end: number): void => {
    kept.push(text.slice(keptUpTo, start));
    keptUpTo = end;
  };
  /** The documents of the line that is being read, from its end to that of their last line. */
  let below: { start: number; end: number } | undefined;
  for (let at = 0; at < text.length; at++) {
    if (below && at >= below.start) {
      leaveOut(below.start, below.end);
      [at, below] = [at + below.end - below.start, undefined];
    }
    const [char, inQuotes] = [text[at], open.at(-1) === '"'];
    if (open.at(-1) === "'") {
      if (char === "'") open.pop();
    } else if (char === "\\") at++;
    else if (inQuotes ? char === '"' : char === ")" && open.at(-1) === "(") open.pop();
    else if (text.startsWith("$(", at)) open.push(text.charAt(++at));
    else if (inQuotes) continue;
    else if (char === '"' || char === "(" || char === "'") open.push(char);
    else if (char === "#") at += (matchAt(COMMENT, text, at) ?? char).length - 1;
    else if (char === "c" && matchAt(CASE, text, at)) open.push("case");
    else if (open.at(-1) === "case" && matchAt(ESAC, text, at)) open.pop();
    else if (char === "<") {
      HERE_DOCUMENT.lastIndex = at;
      const [operator = "", name = ""] = HERE_DOCUMENT.exec(text) ?? [];
      const first = (below?.end ?? endOfLine(at)) + 1;
      const last = lineWith(name, first);
      if (!last) continue;
      documents.push(text.slice(first, last.index));
      below = { start: endOfLine(at), end: last.index + last[0].length };
      leaveOut(at, at + operator.length);
      at += operator.length - 1;
    }
  }
  return { text: kept.join("") + text.slice(keptUpTo), documents };
}

/** The text that a script feeds to its commands with `<<`, which `tokensOf` passes over. */
export function hereDocumentsIn(script: string): string[] {
  return splitHereDocuments(script).documents;
}

/** A word's text without its outer quotes, and the scripts that it substitutes, each of which leaves a `$`. */
export function readWord(
  word: string,
  inQuotes: boolean = false,
  depth: number = 0,
): { text: string; scripts: string[] } {
  const read = { text: "", scripts: [] as string[] };
  for (let at = 0; at < word.length; ) {
    const part = matchAt(PLAIN, word, at) ?? word.slice(at, endOfPart(word, at, inQuotes));
    const opener = /^([$<=]\(|\$\{(?!\{)|["'`])(?=.)/s.exec(part)?.[0] ?? "";
    const inner = part.slice(opener.length).replace(/[)}"'`]$/, "");
    if (opener === "") read.text += part.replace(inQuotes ? ESCAPE_IN_QUOTES : /^\\\n?/, "");
    else if (opener === "'") read.text += inner;
    else if (/^("|\$\{|=\()$/.test(opener) || part.startsWith("$((")) {
      const { text, scripts } =
        depth < DEEPEST_NESTING ? readWord(inner, true, depth + 1) : { text: "$", scripts: [flattened(inner)] };
      read.text += opener === '"' ? text : opener + text + part.slice(opener.length + inner.length);
      for (const script of scripts) read.scripts.push(script);
    } else {
      read.text += opener === "<(" ? "<" : "$";
      read.scripts.push(inner);
    }
    at += part.length;
  }
  return read;
}

/** Finds the `[[ … ]]` or `(( … ))` that begins at a place and ends on its line. */
function comparisonSeeker(text: string): (at: number) => string | undefined {
  const kinds = [
    { opener: "[[ ", closer: " ]]", seek: seeker(text, / \]\]|\n/g) },
    { opener: "((", closer: "))", seek: seeker(text, /\)\)|\n/g) },
  ];
  return (at) => {
    const kind = kinds.find(({ opener }) => text.startsWith(opener, at));
    if (!kind) return undefined;
    const end = kind.seek(at + kind.opener.length);
    return text.startsWith(kind.closer, end) ? text.slice(at, end + kind.closer.length) : undefined;
  };
}

/** A script's operators and words, as a shell cuts them. The words keep their quotes. */
export function tokensOf(script: string): { text: string; isOperator: boolean }[] {
  const { text } = splitHereDocuments(script);
  const tokens: ReturnType<typeof tokensOf> = [];
  const comparisonAt = comparisonSeeker(text);
  for (let at = 0; at < text.length; ) {
    const skipped = matchAt(SKIPPED, text, at);
    if (skipped) {
      at += skipped.length;
      continue;
    }
    const whole = comparisonAt(at);
    const operator = whole || text.startsWith("<(", at) ? undefined : matchAt(OPERATOR, text, at);
    let end = at + (whole ?? operator ?? "").length;
    if (end === at) {
      do end = endOfPart(text, end);
      while (end < text.length && !/[\s;&|()<>]/.test(text[end] ?? ""));
    }
    tokens.push({ text: text.slice(at, end), isOperator: operator !== undefined });
    at = end;
  }
  return tokens;
}
