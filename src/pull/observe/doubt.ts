// Whether a model's own words, in a summary that claims to be clean, may hold a finding all the same.

function anyWord(...lists: string[]): RegExp {
  return new RegExp(`\\b(?:${lists.join("|")})\\b`, "i");
}

/** It asks for something in passing. */
const REQUEST = anyWord("should|must|needs? to|ought|consider|please|nits?|worth|make sure|be aware|note that");
const AT_A_LINE = /\.[a-z]+(?::|#L)\d|\blines? \d/i;

const RESERVATION = anyWord(
  "however|but|though|although|except|unless|apart from|aside from|other than|caveat",
  "minor|moderate|major|critical|unresolved|suggest\\w*|recommends?|concerns?|P[0-3]",
);

const HARM = anyWord(
  "can(?! now| be (?:configur|customi|enabl|disabl|us|set)\\w*)|could|may|might|would|cannot|can't|won't|will (?:not|fail|throw)",
  "never|still|forgets?|lacks?|omits?|missing|misses|(?:does|do|is|are)(?: not|n't)(?! affect| change)|fails|breaks|broken|loses|lost",
  "crash\\w*|panics?|leak\\w*|hangs?|deadlocks?|race|overflow\\w*|corrupt\\w*|injection|off.by.one|out.of.bounds|regress(?:es|ed)",
  "bugs?(?!.fix)|typo|wrong\\w*|incorrect\\w*|silently|vulnerab\\w*|unsafe|insecure|un(?:handled|checked|guarded|bounded|escaped|tested)",
);

/** After one of these, harm is what the change puts an end to, or looks for. */
const MENDING = anyWord(
  "(?:fix|correct|prevent|avoid|address|resolv|eliminat|mitigat|detect|report|reject|cover|verif|assert|ensur)(?:e|es|s|ed|ing|y|ies|ying)?",
  "handl(?:es|ing)|guards? against|tests? (?:for|that)|instead of|rather than|previously|no|so(?: that)?|users|you",
);
/** What follows one of these is no longer what was mended. */
const NEW_CLAUSE = /[;—]|,? (?:but|yet|although|though|however|while|which now)\b|, (?:and|which) /i;

const CHANGE_OR_PRAISE = anyWord(
  "(?:add|introduc|updat|chang|remov|replac|renam|mov|refactor|implement|extend|improv|enhanc|simplif|fix|bump|upgrad|migrat" +
    "|document|cover|support|enabl|allow|extract|switch|wir|expos|clarif|align|adjust|consolidat|preserv|prevent|ensur|address)" +
    "(?:e|es|s|ed|ing|y|ies|ied)?",
  "this (?:PR|pull request)|now|new|unchanged|(?:safe|fine|ready|good) to merge|sound|correct(?:ly)?|straightforward|well.\\w+|looks? good|low.risk",
  "no|nothing|none",
);

/** An entry of a list or a table often only names a thing, or begins with what the change does. This one does more. */
const STATEMENT =
  /^(?:the|this|it|there|when|if|an?)\b|^(?!\w+(?:s|ed) (?!are|have)).*\b(?:is|are|has|have|will|returns|throws)\b/i;
const ENTRY = /^\s*(?:[-*+|#]|\d+\. |<(?:summary|details|h\d|li|t[dhr]))|:[^\w:]*$/;

/** Without code, which may have any word in it, and markup. */
function sentencesOf(line: string): string[] {
  return line
    .replace(/`[^`]*`/g, "code")
    .replace(/<\/?(?:li|br)\b[^<>]*>/g, "|")
    .replace(/<[^<>]*>|\]\([^()]*\)|[*_]/g, "")
    .replaceAll("’", "'")
    .split(/(?<=[.!?])\s+|\|/)
    .map((sentence) => sentence.replace(/^\P{L}+/u, "").trim())
    .filter((sentence) => sentence.includes(" "));
}

function tellsOfHarm(sentence: string): boolean {
  return sentence.split(NEW_CLAUSE).some((clause) => {
    const harm = HARM.exec(clause);
    return harm !== null && !MENDING.test(clause.slice(0, harm.index));
  });
}

/** For a line that describes the change, and was written apart from any review. */
export function descriptionRaisesDoubt(line: string): boolean {
  return AT_A_LINE.test(line) || sentencesOf(line).some((sentence) => REQUEST.test(sentence) || tellsOfHarm(sentence));
}

/** For a line of a review. Each sentence has to show that it only describes the change or finds it good. */
export function verdictRaisesDoubt(line: string): boolean {
  const isEntry = ENTRY.test(line);
  const isUnexplained = (sentence: string): boolean =>
    !CHANGE_OR_PRAISE.test(sentence) && (!isEntry || STATEMENT.test(sentence));
  return descriptionRaisesDoubt(line) || RESERVATION.test(line) || sentencesOf(line).some(isUnexplained);
}
