import { confirm, isCancel, log, password, text } from "@clack/prompts";
import type { NoticeTarget } from "../../notify/notifier.ts";
import type { ServiceName } from "../../notify/services.ts";
import type { OpContext } from "../../ops/context.ts";
import type { NoticeService } from "../../ops/notices.ts";
import { connectNotices } from "../../ops/notices.ts";
import type { NoticeConnection } from "../../setup/notices/connect.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";

const QUESTIONS: Record<ServiceName, Record<"wanted" | "token" | "target", string>> = {
  slack: {
    wanted: "Report to a Slack channel?",
    token: "Bot token, with the chat:write scope",
    target: "Channel, which gets a test message",
  },
  linear: { wanted: "File flaky tests in Linear?", token: "Personal API key", target: "Team key, such as ENG" },
};

async function answer<Value>(prompt: Promise<Value>): Promise<Exclude<Value, symbol>> {
  const value = await prompt;
  if (isCancel(value)) throw new DroverError("Setup was cancelled.", ExitCode.interrupted);
  return value as Exclude<Value, symbol>;
}

function required(value: string | undefined): string | undefined {
  return value?.trim() ? undefined : "This is needed.";
}

async function askDestination(service: ServiceName, known: NoticeTarget): Promise<NoticeTarget> {
  const questions = QUESTIONS[service];
  const message = known.token ? `${questions.token} (Enter keeps the current one)` : questions.token;
  const token = await answer(password({ message, validate: known.token ? undefined : required }));
  const target = await answer(text({ message: questions.target, initialValue: known.target, validate: required }));
  return { api: known.api, token: token?.trim() || known.token, target: target.trim() };
}

/** Asks until the service accepts the answers or the user gives up. Nothing, if they do not want it. */
export async function askToConnect(
  context: OpContext,
  { service, name, known }: NoticeService,
  dryRun: boolean,
): Promise<NoticeConnection | undefined> {
  if (!(await answer(confirm({ message: QUESTIONS[service].wanted })))) return undefined;
  for (let destination = known; ; ) {
    destination = await askDestination(service, destination);
    log.step(`Asking ${name}...`);
    const connection = await connectNotices(context, { service, ...destination, dryRun });
    const failed = connection.state === "failed";
    log[failed ? "error" : "success"](connection.detail);
    if (!failed || !(await answer(confirm({ message: "Try again?" })))) return connection;
  }
}

export function askToInstall(): Promise<boolean> {
  return answer(confirm({ message: "Install the service, which sweeps your pull requests in the background?" }));
}
