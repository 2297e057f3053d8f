// How a repository writes the subjects of its commits, as far as its history shows.

const TYPES = "build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test";
const TYPED = new RegExp(String.raw`^(${TYPES})(\([\w./, -]{1,30}\))?!?: +`);
const TICKET = String.raw`(?!GH-)[A-Z][A-Z\d]{1,9}-\d{1,8}`;
/** A ticket, a tag, an area or an emoji. These say what one branch is about, so the base's are of no use. */
const LABELLED = new RegExp(
  String.raw`^(?:${TICKET}:?|\[(?!.{0,4}skip|no.?ci)[\w./-]{1,24}\]:?|[a-z][\w./]{0,29}:|:\w{1,30}:|\p{Extended_Pictographic}\uFE0F?) +`,
  "u",
);
/** Git's own subjects, and those of work that will be reworded. */
const IN_PASSING = /^((fixup|squash|amend)! |Revert "|\[?(wip|draft)\b)/i;
/** Release tools publish for these. A repair of a `docs:` branch must not cause a release. */
const RELEASING: readonly string[] = ["feat", "fix", "perf", "revert"];

/** Newest first. */
export interface Subjects {
  ofBranch: string[];
  ofBase: string[];
  /** A linter demands conventional subjects, whatever the history shows. */
  isLinted?: boolean;
}

export type CommitKind = "repair" | "merge" | "task";

export function ticketIn(texts: string[]): string {
  return new RegExp(String.raw`\b${TICKET}\b`).exec(texts.join("\n"))?.[0] ?? "";
}

/** Takes the `type(scope):` off a subject that has one. A `!` is dropped, since it would cause a major release. */
export function splitType(subject: string): { type?: string; scope: string; words: string } {
  const [prefix = "", type, scope = ""] = TYPED.exec(subject) ?? [];
  return { type, scope, words: subject.slice(prefix.length) };
}

/** The conventional type of a commit of drover's. */
export function typeFor(kind: CommitKind, subject: string, { ofBranch }: Subjects): string {
  const own = splitType(subject).type;
  if (own) return own;
  if (kind === "merge") return "chore";
  if (kind === "task") return /^fix/i.test(subject) ? "fix" : "feat";
  const types = ofBranch.flatMap((one) => splitType(one).type ?? []);
  return types.some((type) => RELEASING.includes(type)) ? "fix" : (types[0] ?? "fix");
}

/** The subjects that fit, if more than half do. */
function mostOf(subjects: string[], pattern: RegExp): string[] | undefined {
  const telling = subjects.filter((subject) => !IN_PASSING.test(subject));
  const fitting = telling.filter((subject) => pattern.test(subject));
  return fitting.length * 2 > telling.length ? fitting : undefined;
}

export function lowerFirst(words: string): string {
  return words.replace(/^\p{Lu}(?!\p{Lu})/u, (letter) => letter.toLowerCase());
}

function casedLike(examples: string[], prefix: RegExp, words: string): string {
  const rests = examples.map((example) => example.replace(prefix, ""));
  return mostOf(rests, /^\p{Lu}\p{Ll}/u) ? words : lowerFirst(words);
}

/** Linters refuse a capital at the start, even an acronym's, and pass over what is quoted. */
function withoutCapital(words: string): string {
  return lowerFirst(words).replace(/^\p{Lu}[\p{L}\d]*/u, "`$&`");
}

/** A subject as a linter or the branch's commits would have it, or else as the base's would. */
export function inConvention(kind: CommitKind, subject: string, subjects: Subjects): string {
  const { ofBranch, ofBase } = subjects;
  const own = splitType(subject);
  const typedHere = mostOf(ofBranch, TYPED);
  const prefix = `${typeFor(kind, subject, subjects)}${own.scope || splitType(typedHere?.[0] ?? "").scope}: `;
  if (subjects.isLinted) return prefix + withoutCapital(own.words);
  const labelled = typedHere || own.type ? undefined : mostOf(ofBranch, LABELLED);
  if (labelled) return LABELLED.exec(labelled[0] ?? "")?.[0] + casedLike(labelled, LABELLED, subject);

  const typed = typedHere ?? mostOf(ofBase, TYPED);
  if (!typed && !own.type) return subject;
  return prefix + (typed ? casedLike(typed, TYPED, own.words) : own.words);
}
