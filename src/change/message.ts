// The text of a commit of drover's.
import type { CommitPolicy } from "../config/api.ts";
import { type Holder, redact } from "../config/mask.ts";
import { oneLine, printable } from "../system/text.ts";
import {
  type CommitKind,
  inConvention,
  lowerFirst,
  type Subjects,
  splitType,
  ticketIn,
  typeFor,
} from "./convention.ts";

// The strictest of the common linters' defaults.
const WIDTH = 72;

/** Words of a model's that go into a commit message must close no issue and call on nobody. */
async function safeWords(text: string, secrets: string[], holder: Holder): Promise<string> {
  // A colour or a cut in the middle of a secret would hide it from the search.
  const safe = (await redact(printable(text), secrets, holder)).slice(0, 2000);
  return safe.replace(/[@#](?=\w)|\bGH-(?=\d)|\[(?=[\w ]*(skip|no) ?[\w ]*\])|:(?=\/\/)/gi, "$& ").trim();
}

/** No line may pass for a trailer, or announce a breaking change to a release tool. */
function withoutTrailers(text: string): string {
  return text.replace(/\bBREAKING[ -]CHANGES?/gi, "incompatible change").replace(/^([ \t]*[\w-]+)[ \t]*:/gm, "$1 -");
}

/** One safe line, which may keep its conventional type. */
export async function commitSubject(text: string, secrets: string[], holder: Holder): Promise<string> {
  // Release tools take a `!` after any type and scope for a breaking change.
  const line = (await safeWords(oneLine(text), secrets, holder)).replace(/(?<!!)!+:/g, ":");
  const { type, scope, words } = splitType(line);
  return (type ? `${type}${scope}: ` : "") + withoutTrailers(words);
}

export async function commitBody(text: string, secrets: string[], holder: Holder): Promise<string> {
  // Wrapping comes first, since it brings other words to the start of a line. Defusing one takes a column.
  const safe = withoutTrailers(await safeWords(text, secrets, holder));
  const wrapped = safe.split("\n").map((line) =>
    // Only a line's own indent stays.
    Bun.wrapAnsi(line, WIDTH - 1, { hard: true, trim: false }).replace(/[ \t]*\n[ \t]*/g, "\n"),
  );
  return withoutTrailers(wrapped.join("\n").replace(/[ \t]+$/gm, ""));
}

export interface Wording {
  kind: CommitKind;
  /** From `commitSubject` and `commitBody`. */
  subject: string;
  body: string;
  branch: string;
}

/** Cut at a word, with no full stop. */
function fitted(subject: string, width: number): string {
  const cut = subject.length > width ? subject.slice(0, width + 1).replace(/\s+\S*$|.$/, "") : subject;
  return cut.replace(/[\s.,]+$/, "").toWellFormed();
}

/** By the base's template, or else in the convention of `subjects`. */
export function composeMessage(
  { kind, subject, body, branch }: Wording,
  subjects: Subjects,
  policy: CommitPolicy | undefined,
): string {
  const template = kind === "merge" ? policy?.mergeTemplate : policy?.template;
  if (template === undefined) {
    const line = inConvention(kind, subject, subjects);
    // Linters know a merge by its whole subject.
    return `${kind === "merge" ? line : fitted(line, WIDTH)}\n\n${body}`.trim();
  }
  const { words } = splitType(subject);
  const values: Record<string, string> = {
    type: typeFor(kind, subject, subjects),
    ticket: ticketIn([branch, ...subjects.ofBranch]),
    summary: body,
  };
  const fill = (text: string, line: string): string =>
    text.replace(/\{(\w+)\}/g, (_, name: string) =>
      name === "subject" ? lowerFirst(line) : name === "Subject" ? line : (values[name] ?? ""),
    );
  const [first = "", ...rest] = template.trim().split(/\r?\n/);
  const room = Math.max(WIDTH - fill(first, "").length, WIDTH / 3);
  const parts = [
    fill(first, fitted(words, room)),
    template.includes("{summary}") ? "" : body,
    fill(rest.join("\n"), words),
  ];
  return parts
    .map((part) => part.trim())
    .filter(Boolean)
    .join("\n\n");
}
