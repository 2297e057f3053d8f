import { type Command, InvalidArgumentError } from "commander";
import ms from "ms";
import type { ExitCode } from "../system/errors.ts";

/** Adapts a command's handler to commander: what it returns becomes the exit code. */
export function handler<Args extends unknown[]>(
  run: (...args: Args) => Promise<ExitCode>,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    process.exitCode = await run(...args);
  };
}

/** Each subcommand's help shows those of the examples that are about it. */
export function addExamples(command: Command, ...examples: string[]): Command {
  for (const sub of command.parent ? command.commands : []) {
    const own = examples.filter((line) => `${line} `.includes(` ${command.name()} ${sub.name()} `));
    if (own.length > 0) addExamples(sub, ...own);
  }
  return command.addHelpText("after", `\nExamples:\n${examples.map((line) => `  ${line}`).join("\n")}`);
}

/** For an option that may be given more than once. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number, ${least} or more.`);
  };
}

export function pullNumber(text: string): number {
  return wholeNumber(1)(text.replace(/^#/, ""));
}

export function dollarAmount(text: string): number {
  const usd = Number(/^\$?(\d{1,6}(?:\.\d\d?)?)$/.exec(text)?.[1]);
  if (usd > 0) return usd;
  throw new InvalidArgumentError("Expected dollars, such as 10 or 2.50.");
}

/** A time as it would be typed. */
export function asTyped(milliseconds: number): string {
  return ms(milliseconds);
}

/** Milliseconds, from text such as `90s` or `7d`. */
export function timeSpan(text: string): number {
  const span = /\d\s*[a-z]+$/i.test(text) ? ms(text as ms.StringValue) : 0;
  if (span > 0) return span;
  throw new InvalidArgumentError("Expected a time such as 90s, 2h or 7d.");
}
