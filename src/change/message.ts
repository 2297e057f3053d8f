import { type Holder, redact } from "../config/mask.ts";
import { printable } from "../system/text.ts";

/** Words of a model's that go into a commit message must close no issue and call on nobody. */
export async function commitText(text: string, secrets: string[], holder: Holder): Promise<string> {
  const safe = printable(await redact(text.slice(0, 2000), secrets, holder));
  return safe
    .replace(/[@#](?=\w)|\[(?=[\w ]*(skip|no) ?[\w ]*\])|:(?=\/\/)/gi, "$& ")
    .replace(/^([\w-]+):/gm, "$1 -")
    .trim();
}

export async function commitMessage(
  subject: string,
  summary: string,
  secrets: string[],
  holder: Holder,
): Promise<string> {
  return `${await commitText(subject, secrets, holder)}\n\n${await commitText(summary, secrets, holder)}`;
}
