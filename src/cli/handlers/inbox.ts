import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readInbox, readItem } from "../../ops/status.ts";
import type { Verb } from "../../status/items.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { capture } from "../../system/exec.ts";
import { remove } from "../../system/files.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import { Output } from "../render/output.ts";
import { printItem, printVerbs } from "../render/pull.ts";

export type InboxVerb = Verb | "show" | "edit";

export interface InboxFlags {
  text?: string;
  usd?: number;
  dryRun?: boolean;
  json?: boolean;
}

const EXIT_CODES = { done: ExitCode.ok, unmet: ExitCode.needsYou, blocked: ExitCode.couldNotRun };

export async function inboxCommand(flags: InboxFlags): Promise<ExitCode> {
  const context = contextFor("inbox", flags);
  const items = readInbox(context);
  if (flags.json) printJson({ items });
  else if (items.length === 0) context.output.line("Nothing waits for you.");
  else for (const item of items) printItem(context.output, item);
  return ExitCode.ok;
}

export async function inboxItemCommand(verb: InboxVerb, id: string, flags: InboxFlags): Promise<ExitCode> {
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
  const text = verb === "edit" && item.draft !== undefined ? await edit(item.draft) : flags.text;
  const { settleItem } = await import("../../ops/settle/settle.ts");
  const word = { id, verb: verb === "edit" ? "send" : verb, text, usd: flags.usd } as const;
  const { outcome, message, next } = await settleItem(context, word).catch((error: unknown) => {
    // The editor's file is gone, and the item may have gone while it was open.
    if (verb === "edit" && text) output.say(`Your text was:\n${text}`);
    throw error;
  });
  const isBlocked = outcome === "blocked";
  (isBlocked ? new Output(2) : output).say(message);
  if (next) output.line(`To go on, run "${next}", or leave that to the service.`);
  // What is left of a failed send or accept is an item, whose verbs stop or repeat it.
  const left = readInbox(context).filter(
    (one) => one.where === item.where && (one.kind === "setback" ? verb === "accept" : isBlocked && one.id === id),
  );
  for (const one of left) printVerbs(output, one);
  if (flags.json)
    printJson({ id, verb, done: outcome === "done", message, next, error: isBlocked ? message : undefined });
  return EXIT_CODES[outcome];
}

/** Lets the user change some text in the editor that git would open. */
async function edit(text: string): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "drover-edit-"));
  const file = join(folder, "reply.md");
  try {
    await Bun.write(file, `${text}\n`);
    const editor = (await capture(["git", "var", "GIT_EDITOR"])).stdout.trim() || "vi";
    const exitCode = await Bun.spawn(["sh", "-c", `${editor} "$1"`, "sh", file], {
      stdio: ["inherit", "inherit", "inherit"],
    }).exited;
    if (exitCode !== 0) throw new DroverError(`The editor exited with ${exitCode}, so nothing was sent.`);
    return (await Bun.file(file).text()).trim();
  } finally {
    remove(folder);
  }
}
