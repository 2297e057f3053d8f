import { type Command, Option } from "commander";
import { addExamples, handler, wholeNumber } from "./command.ts";
import type { ReasonFlags, ReviewFlags } from "./handlers/review.ts";

const ONLY = ["review", "security", "maintenance"];

export function addReview(program: Command): void {
  const handlers = (): Promise<typeof import("./handlers/review.ts")> => import("./handlers/review.ts");
  const command = program
    .command("review")
    .description("review a pull request or a branch with three model judges")
    .option("--pr <number>", "the pull request (default: the current branch's)", wholeNumber(1))
    .addOption(
      new Option("--base <ref>", "review HEAD against this ref, with no forge").conflicts(["pr", "autoApprove"]),
    )
    .option("--provider <name>", "the model provider for this run");
  for (const name of ONLY) {
    command.addOption(
      new Option(`--${name}-only`, `ask only the ${name} judge, and post nothing`).conflicts("autoApprove"),
    );
  }
  command
    .option("--dynamic-skip", "let one cheap call advise which judges a later round can do without")
    .option("--force", "ask every judge about the whole diff, even if it has seen it")
    .option("--auto-approve", "approve the commit on the forge, if the verdict is Approve and its checks pass")
    .option("--dry-run", "show the provider, judges, files and what would be posted; call no model")
    .option("--json", "print the report as JSON")
    .option("--sarif [file]", "write the findings as SARIF, to stdout or a file")
    .action(handler(async (flags: ReviewFlags) => (await handlers()).reviewCommand(flags)));
  command
    .command("dismiss")
    .description("set a finding aside for as long as its line of code stays")
    .argument("<id>", "the id that the review printed")
    .requiredOption("--reason <text>", "why it does not apply; shown on the pull request")
    .action(
      handler(async (id: string, _: unknown, self: Command) =>
        (await handlers()).dismissCommand(id, self.optsWithGlobals<ReasonFlags>()),
      ),
    );
  command
    .command("accept")
    .description("let the text that a review could not read go unread, for as long as its change stays the same")
    .argument("<commit>", "the commit that the review printed")
    .requiredOption("--reason <text>", "how you checked it; shown on the pull request")
    .action(
      handler(async (commit: string, _: unknown, self: Command) =>
        (await handlers()).acceptCommand(commit, self.optsWithGlobals<ReasonFlags>()),
      ),
    );
  addExamples(
    command,
    "drover review",
    "drover review --base main --security-only",
    "drover review --pr 12 --auto-approve",
    'drover review dismiss 1a2b3c4d --reason "The caller checks this"',
    'drover review accept 5e6f7a8 --reason "I rebuilt the bundle and compared it"',
  );
}
