import type { Verb } from "../../status/pull-inbox.ts";
import { ExitCode } from "../../system/errors.ts";
import { watchSignals } from "../../system/interrupt.ts";
import { findItem, inboxItems } from "../../status/inbox.ts";
import { printJson } from "../command.ts";
import { Output } from "../render/output.ts";
import { narrator, printItem } from "../render/pull.ts";

export type InboxVerb = Verb | "show" | "edit";

export interface InboxFlags {
  text?: string;
  dryRun?: boolean;
  json?: boolean;
}

export async function listInbox(flags: InboxFlags): Promise<ExitCode> {
  const items = inboxItems();
  const output = Output.for(flags);
  if (flags.json) printJson({ items });
  else if (items.length === 0) output.line("Nothing waits for you.");
  else for (const item of items) printItem(output, item);
  return ExitCode.ok;
}

export async function actOnItem(verb: InboxVerb, id: string, flags: InboxFlags): Promise<ExitCode> {
  const item = findItem(id);
  const output = Output.for(flags);
  if (verb === "show" || flags.dryRun) {
    if (flags.dryRun) output.line(`Would ${verb}:`);
    printItem(output, item, true);
    if (item.commit) {
      const { mirrorDir } = await import("../../repo/mirror.ts");
      output.line(
        output.paint("dim", `    To get the commit: git fetch ${Bun.$.escape(mirrorDir(item.repo))} ${item.commit}`),
      );
    }
    if (flags.json) printJson(item);
    return ExitCode.ok;
  }

  const text =
    verb === "edit" && item.draft !== undefined ? await (await import("../editor.ts")).edit(item.draft) : flags.text;
  const { settleItem } = await import("../../task/settle.ts");
  const options = { command: "inbox", interrupt: watchSignals(), say: narrator(output) };
  const { done, message, next } = await settleItem(item, verb === "edit" ? "send" : verb, text, options);
  output.line(output.paint(undefined, message));
  if (next) output.line(`The service does that; or run "${next}".`);
  if (flags.json) printJson({ id, verb, done, message, next });
  return done ? ExitCode.ok : ExitCode.needsYou;
}
