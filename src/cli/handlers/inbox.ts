import { readInbox, readItem } from "../../ops/status.ts";
import type { Verb } from "../../status/inbox.ts";
import { ExitCode } from "../../system/errors.ts";
import { printJson } from "../command.ts";
import { contextFor } from "../context.ts";
import { printItem } from "../render/pull.ts";

export type InboxVerb = Verb | "show" | "edit";

export interface InboxFlags {
  text?: string;
  dryRun?: boolean;
  json?: boolean;
}

export async function listInbox(flags: InboxFlags): Promise<ExitCode> {
  const context = contextFor("inbox", flags);
  const items = readInbox(context);
  if (flags.json) printJson({ items });
  else if (items.length === 0) context.output.line("Nothing waits for you.");
  else for (const item of items) printItem(context.output, item);
  return ExitCode.ok;
}

export async function actOnItem(verb: InboxVerb, id: string, flags: InboxFlags): Promise<ExitCode> {
  const context = contextFor("inbox", flags);
  const { output } = context;
  const { item, mirror } = await readItem(context, { id });
  if (verb === "show" || flags.dryRun) {
    if (flags.dryRun) output.line(`Would ${verb}:`);
    printItem(output, item, true);
    if (mirror) output.say(`    To get the commit: git fetch ${Bun.$.escape(mirror)} ${item.commit}`, "dim");
    if (flags.json) printJson(item);
    return ExitCode.ok;
  }
  const text =
    verb === "edit" && item.draft !== undefined ? await (await import("../editor.ts")).edit(item.draft) : flags.text;
  const { settleItem } = await import("../../ops/settle.ts");
  const { done, message, next } = await settleItem(context, { id, verb: verb === "edit" ? "send" : verb, text });
  output.say(message);
  if (next) output.line(`The service does that; or run "${next}".`);
  if (flags.json) printJson({ id, verb, done, message, next });
  return done ? ExitCode.ok : ExitCode.needsYou;
}
