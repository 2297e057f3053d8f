// One call of a tool: its context, and a result that is masked and short.

import type { CallToolResult, ServerContext } from "@modelcontextprotocol/server";
import type { OpContext } from "../ops/context.ts";
import { folderMeant, withoutSecrets, withTexts } from "../ops/for-agent.ts";
import { DroverError, firstError, messageOf } from "../system/errors.ts";
import { shownLog } from "../system/text.ts";
import { Progress } from "./progress.ts";
import type { Answer, Arguments, CallContext, Tool } from "./tool.ts";
import { failuresIn, failuresInWords, nextAfter } from "./tools/check.ts";

/** What all calls have in common. */
interface Shared extends Pick<OpContext, "store" | "cwd"> {
  hurry: AbortSignal;
}

/** The most characters of a text, by its key. Of a log it is the end that counts. */
const MOST_OF_LOG: Record<string, number> = { excerpt: 2500, text: 12_000 };
const MOST_OF_MESSAGE: Record<string, number> = { error: 2000, problem: 2000, next: 2000 };
const MOST_OTHERWISE = 400;
const MOST_NOTES = 5;

function shortened(key: string, value: unknown): unknown {
  if (typeof value !== "string") return value;
  const most = MOST_OF_LOG[key] ?? MOST_OF_MESSAGE[key] ?? MOST_OTHERWISE;
  if (value.length <= most) return value;
  return (key in MOST_OF_LOG ? `…${value.slice(1 - most)}` : `${value.slice(0, most - 1)}…`).toWellFormed();
}

async function resultOf<Data extends Answer>(
  given: Data,
  notes: string[],
  inWords: (data: Data) => ReturnType<Tool["inWords"]>,
): Promise<CallToolResult> {
  const whole = { ...given, notes: notes.length > 0 ? notes.slice(-MOST_NOTES) : undefined };
  // In this order: a colour may change in the middle of a secret, and a cut would leave a part of one.
  const data: typeof whole = JSON.parse(JSON.stringify(await withoutSecrets(withTexts(whole, shownLog)), shortened));
  const lines = [...inWords(data), ...(data.notes ?? []), data.next && `Next: ${data.next}`];
  return {
    content: [{ type: "text", text: lines.filter(Boolean).join("\n") }],
    structuredContent: data,
    isError: data.error !== undefined,
  };
}

function failureOf(thrown: unknown, { checked, notes }: CallContext["heard"]): Promise<CallToolResult> {
  const error = firstError(thrown);
  const isExpected = error instanceof DroverError || (error instanceof Error && "code" in error);
  if (!isExpected) console.error(error);
  const data = {
    error: messageOf(error),
    ...(checked && { ...failuresIn(checked), next: nextAfter(checked) }),
    ...(!isExpected && { next: 'Tell the user, and suggest "drover doctor".' }),
  };
  return resultOf(data, notes, (shown) => [shown.error, ...failuresInWords(shown)]);
}

export async function answer(
  tool: Tool,
  { worktree, ...input }: Arguments,
  request: ServerContext["mcpReq"],
  { store, cwd, hurry }: Shared,
): Promise<CallToolResult> {
  using progress = new Progress(request);
  const heard: CallContext["heard"] = { notes: [] };
  const emit: CallContext["emit"] = (event) => {
    if (event.type === "checked") heard.checked = event.summary;
    else if (event.type === "notice" || event.type === "warning") heard.notes.push(event.text);
    else progress.tell(event);
  };
  try {
    const context: CallContext = {
      ...{ store, heard, emit },
      cwd: folderMeant(cwd, worktree),
      command: tool.name,
      attended: false,
      interrupt: () => ({ stop: request.signal, hurry }),
    };
    return await resultOf(await tool.call(context, input), heard.notes, tool.inWords);
  } catch (error) {
    return await failureOf(error, heard);
  }
}
