import type { Command } from "commander";
import { Argument } from "commander";
import { addExamples, handler } from "./command.ts";
import type { InitFlags } from "./handlers/init.ts";
import type { ProviderFlags } from "./handlers/provider.ts";
import type { SetupFlags } from "./handlers/setup.ts";
import type { CompletionShell } from "./render/completion.ts";

export function addInit(program: Command): void {
  const command = program
    .command("init")
    .description("write this repository's config, from its workflows or its kind of project")
    .option("-y, --yes", "ask nothing: write the config and install the hook")
    .option("--hook", "install the pre-push hook")
    .option("--no-hook", "do not install it")
    .option("--protect", "also require the status on the forge's default branch")
    .option("--try", "run the proposed checks on HEAD, and post nothing")
    .option("--dry-run", "show the config, and change nothing")
    .option("--json", "print the result as JSON")
    .action(handler(async (flags: InitFlags) => (await import("./handlers/init.ts")).initCommand(flags)));
  addExamples(
    command,
    "drover init",
    "drover init --dry-run",
    "drover init --try",
    "drover init --yes --no-hook",
    "drover init --yes --protect",
  );
}

export function addDoctor(program: Command): void {
  const command = program
    .command("doctor")
    .description("say what works, what is optional and what is broken, with the fix")
    .option("--repair-store", "first copy all that can be read of a damaged store to a new one")
    .option("--json", "print the findings as JSON")
    .action(
      handler(async (flags: { json?: boolean; repairStore?: boolean }) =>
        (await import("./handlers/doctor.ts")).doctorCommand(flags),
      ),
    );
  addExamples(command, "drover doctor", "drover doctor --json");
}

export function addSetup(program: Command): void {
  const command = program
    .command("setup")
    .description("connect Slack and Linear, and install the service")
    .option("--slack-channel <channel>", "a name or an id; the token comes from SLACK_BOT_TOKEN")
    .option("--slack-api <url>", "another address for Slack's API")
    .option("--linear-team <team>", "a key, a name or an id; the API key comes from LINEAR_API_KEY")
    .option("--linear-api <url>", "another address for Linear's API")
    .option("--install-service", "also install the service")
    .option("-y, --yes", "ask nothing: use the flags and the current settings")
    .option("--dry-run", "check the tokens, but post and save nothing")
    .option("--json", "ask nothing, and print the outcome as JSON")
    .action(handler(async (flags: SetupFlags) => (await import("./handlers/setup.ts")).setupCommand(flags)));
  addExamples(command, "drover setup", "drover setup --yes --slack-channel prs --linear-team ENG --install-service");
}

export function addProvider(program: Command): void {
  const command = program
    .command("provider")
    .description("show or set the model provider")
    .argument("[name]", 'anthropic, deepseek, minimax, openai, one from your settings, or "login" for the agent\'s own')
    .option("--dry-run", "show what would be set")
    .option("--json", "print the provider as JSON")
    .action(
      handler(async (name: string | undefined, flags: ProviderFlags) =>
        (await import("./handlers/provider.ts")).providerCommand(name, flags),
      ),
    );
  addExamples(command, "drover provider", "drover provider deepseek", "drover provider login");
}

export function addHook(program: Command): void {
  const hook = program.command("hook").description("what git's hooks call");
  hook
    .command("pre-push")
    .description("post the results of the commits being pushed; it never blocks a push")
    .argument("[remote]", "the name of the remote, as git passes it")
    .argument("[url]", "its address, as git passes it")
    .action(async (_remote?: string, url?: string) => (await import("./pre-push.ts")).prePush(url));
  hook
    .command("post-commit")
    .description("start a background check of the commit just made; it never delays a commit")
    .action(async () => (await import("./post-commit.ts")).postCommit());
  addExamples(hook, 'drover hook pre-push "$@"', "drover hook post-commit");
}

export function addCompletion(program: Command): void {
  const command = program
    .command("completion")
    .description("print a shell's completion script")
    .addArgument(new Argument("<shell>", "the shell").choices(["bash", "zsh", "fish"]))
    .action(async (shell: CompletionShell) =>
      console.log((await import("./render/completion.ts")).completionScript(shell, program)),
    );
  addExamples(
    command,
    'eval "$(drover completion bash)"',
    'eval "$(drover completion zsh)"',
    "drover completion fish | source",
  );
}
