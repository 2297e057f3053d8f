import { TOML_CONFIG_FILE } from "../../config/names.ts";
import type { KeyPath } from "../../config/schema.ts";
import { messageOf } from "../../system/errors.ts";
import { makePlan } from "./make-plan.ts";
import { ConfigError, KeyError, type Plan } from "./plan.ts";
import { validateConfig } from "./schema.ts";

/** Adds the lines to a mistake in this text's keys. The parser that knows them is loaded only then. */
export async function withLines(error: unknown, text: string | undefined): Promise<unknown> {
  if (!(error instanceof KeyError) || text === undefined) return error;
  const lineOf: (path: KeyPath) => number = (await import("./toml-lines.ts")).linesIn(text);
  return new ConfigError(error.describe(({ path }) => `${TOML_CONFIG_FILE}:${lineOf(path)}`));
}

async function parse(text: string): Promise<unknown> {
  const garbled = text.split("\n").findIndex((line) => /[\uFFFD\0]/.test(line));
  if (garbled >= 0) throw new ConfigError(`${TOML_CONFIG_FILE}:${garbled + 1}: expected UTF-8 text; save it as that`);
  try {
    return Bun.TOML.parse(text);
  } catch (error) {
    const line = (await import("./toml-lines.ts")).lineOfSyntaxError(text);
    throw new ConfigError(`${TOML_CONFIG_FILE}${line ? `:${line}` : ""}: expected valid TOML: ${messageOf(error)}`);
  }
}

/** Reads a `drover.toml`, which runs no code. */
export async function planFromToml(text: string): Promise<Plan> {
  const data = await parse(text);
  try {
    return makePlan(validateConfig(data, TOML_CONFIG_FILE), TOML_CONFIG_FILE);
  } catch (error) {
    throw await withLines(error, text);
  }
}
