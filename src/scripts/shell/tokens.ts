const CLOSERS: Record<string, string> = { "(": ")", "{": "}" };
const OPERATOR = /\d*[<>]&[\d-]+|&?>>?\|?|\d+>>?|<+|&&|\|\||[;&|()\n]/y;
const SKIPPED = /[ \t]+|\\\n|#.*/y;
const PLAIN = /[^$<="'`\\]+/y;
const ESCAPE_IN_QUOTES = /^\\(\n|(?=[$`"\\]))/;
const COMPARISON = /\[\[ .*? \]\]|\(\(.*?\)\)/y;
const HERE_DOCUMENT = /(?<!<)<<-?[ \t]*["'\\]?([A-Za-z_]\w*)\b["']?(.*)\n((?:.*\n)*?)[ \t]*\1$/my;
/** Between these, a `)` may end a pattern and close nothing. */
const CASE = /(?<![^\s;&|(])case\s+\S+\s+in\s/y;
const ESAC = /(?<![^\s;])esac\b/y;
const COMMENT = /(?<![^\s;&|(])#.*/y;

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

/** Where the quotation, substitution or single character that begins at `start` ends. */
export function endOfPart(text: string, start: number, inQuotes: boolean = false): number {
  const [first = "", second = ""] = [text[start], text[start + 1]];
  if (first === "\\") return start + 2;
  if (first === "`" || (first === "'" && !inQuotes)) return text.indexOf(first, start + 1) + 1 || text.length;
  const isBracket = (first === "$" && second in CLOSERS) || (!inQuotes && /[=<]/.test(first) && second === "(");
  if (!isBracket && first !== '"') return start + 1;
  const holdsCommands = isBracket && second === "(";
  let [at, depth, cases] = [start + (isBracket ? 2 : 1), 1, 0];
  while (at < text.length && depth > 0) {
    if (holdsCommands && matchAt(CASE, text, at)) cases++;
    else if (cases > 0 && matchAt(ESAC, text, at)) cases--;
    if (holdsCommands && text[at] === "#") at += (matchAt(COMMENT, text, at) ?? "#").length;
    else if (cases > 0) at = endOfPart(text, at);
    else if (text[at] === (isBracket ? CLOSERS[second] : '"')) [at, depth] = [at + 1, depth - 1];
    else if (isBracket && text[at] === second) [at, depth] = [at + 1, depth + 1];
    else at = endOfPart(text, at, !isBracket);
  }
  return at;
}

/** A `<<` in quotes or a comment begins none, as in `echo "notes<<EOF"`, but one in a substitution there does. */
function splitHereDocuments(script: string): { text: string; documents: string[] } {
  let text = script.replaceAll("\r\n", "\n");
  const [documents, open]: [string[], string[]] = [[], []];
  for (let at = 0; at < text.length; at++) {
    const [char, inQuotes] = [text[at], open.at(-1) === '"'];
    if (char === "\\") at++;
    else if (inQuotes ? char === '"' : char === ")" && open.at(-1) === "(") open.pop();
    else if (text.startsWith("$(", at)) open.push(text.charAt(++at));
    else if (inQuotes) continue;
    else if (char === '"' || char === "(") open.push(char);
    else if (char === "'") at = endOfPart(text, at) - 1;
    else if (char === "#") at += (matchAt(COMMENT, text, at) ?? char).length - 1;
    else if (char === "c" && matchAt(CASE, text, at)) open.push("case");
    else if (open.at(-1) === "case" && matchAt(ESAC, text, at)) open.pop();
    else if (char === "<") {
      HERE_DOCUMENT.lastIndex = at;
      const [whole, , restOfLine = "", document = ""] = HERE_DOCUMENT.exec(text) ?? [];
      if (whole === undefined) continue;
      documents.push(document);
      text = text.slice(0, at) + restOfLine + text.slice(at + whole.length);
      at--;
    }
  }
  return { text, documents };
}

/** The text that a script feeds to its commands with `<<`, which `tokensOf` passes over. */
export function hereDocumentsIn(script: string): string[] {
  return splitHereDocuments(script).documents;
}

/** A word's text without its outer quotes, and the scripts that it substitutes, each of which leaves a `$`. */
export function readWord(word: string, inQuotes: boolean = false): { text: string; scripts: string[] } {
  const read = { text: "", scripts: [] as string[] };
  for (let at = 0; at < word.length; ) {
    const part = matchAt(PLAIN, word, at) ?? word.slice(at, endOfPart(word, at, inQuotes));
    const opener = /^([$<=]\(|\$\{(?!\{)|["'`])(?=.)/s.exec(part)?.[0] ?? "";
    const inner = part.slice(opener.length).replace(/[)}"'`]$/, "");
    if (opener === "") read.text += part.replace(inQuotes ? ESCAPE_IN_QUOTES : /^\\\n?/, "");
    else if (opener === "'") read.text += inner;
    else if (/^("|\$\{|=\()$/.test(opener) || part.startsWith("$((")) {
      const { text, scripts } = readWord(inner, true);
      read.text += opener === '"' ? text : opener + text + part.slice(opener.length + inner.length);
      read.scripts.push(...scripts);
    } else {
      read.text += opener === "<(" ? "<" : "$";
      read.scripts.push(inner);
    }
    at += part.length;
  }
  return read;
}

/** A script's operators and words, as a shell cuts them. The words keep their quotes. */
export function tokensOf(script: string): { text: string; isOperator: boolean }[] {
  const { text } = splitHereDocuments(script);
  const tokens: ReturnType<typeof tokensOf> = [];
  for (let at = 0; at < text.length; ) {
    const skipped = matchAt(SKIPPED, text, at);
    if (skipped) {
      at += skipped.length;
      continue;
    }
    const whole = matchAt(COMPARISON, text, at);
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
