import type { Command } from "commander";
import { addExamples, dollarAmount, handler } from "./command.ts";
import type { InboxFlags, InboxVerb } from "./handlers/inbox.ts";

const VERBS: Record<InboxVerb, string> = {
  show: "show an item in full",
  send: "post a held reply",
  edit: "open a held reply in your editor, then post it",
  accept: "let a held change through; it is pushed if its checks pass",
  retry: "count tries and time afresh, and try a refused push again",
  raise: "allow more money, where a limit is used up",
  cancel: "stop a reply that waits to be sent, or the agent's next try after a change that you accepted",
  discard: "drop an item",
};

export function addInbox(program: Command): void {
  const handlers = (): Promise<typeof import("./handlers/inbox.ts")> => import("./handlers/inbox.ts");
  const command = program
    .command("inbox")
    .description("what waits for you")
    .option("--dry-run", "with a verb: say what it would do")
    .option("--json", "print JSON")
    .action(handler(async (flags: InboxFlags) => (await handlers()).inboxCommand(flags)));
  for (const [verb, description] of Object.entries(VERBS)) {
    const act = async (id: string, _: unknown, self: Command) =>
      (await handlers()).inboxItemCommand(verb as InboxVerb, id, self.optsWithGlobals());
    const sub = command.command(verb).description(description).argument("<id>", "the item's id").action(handler(act));
    if (verb === "send") sub.option("--text <reply>", "send this in place of the draft");
    if (verb === "raise") sub.requiredOption("--usd <dollars>", "how much more may be spent", dollarAmount);
  }
  addExamples(
    command,
    "drover inbox",
    'drover inbox send 1a2b3c --text "Good point, but..."',
    "drover inbox edit 1a2b3c",
    "drover inbox cancel 1a2b3c",
    "drover inbox show 4d5e6f --json",
    "drover inbox accept 4d5e6f",
    "drover inbox retry 7a8b9c --dry-run",
    "drover inbox raise 7a8b9c --usd 10",
    "drover inbox discard 7a8b9c",
  );
}
