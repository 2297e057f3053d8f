import type { KeyPath } from "../../config/schema.ts";
import type { Tree } from "../../git/tree.ts";
import { messageOf } from "../../system/errors.ts";
import { TOML_CONFIG_FILE } from "../names.ts";
import { makePlan } from "./make-plan.ts";
import { ConfigError, KeyError, type Plan } from "./plan.ts";
import { validateConfig } from "./schema.ts";
import { asWritten, inParts, OUTDATED_SPLIT, splitHolds } from "./split.ts";

/** Adds the lines to a mistake in this text's keys. The parser that knows them is loaded only then. */
export async function withLines(
  error: unknown,
  text: string | undefined,
  written: (path: KeyPath) => KeyPath = (path) => path,
): Promise<unknown> {
  if (!(error instanceof KeyError) || text === undefined) return error;
  const lineOf: (path: KeyPath) => number = (await import("./toml-lines.ts")).linesIn(text);
  return new ConfigError(error.describe(({ path }) => `${TOML_CONFIG_FILE}:${lineOf(written(path))}`));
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

/** Reads a `drover.toml`, which runs no code. `tree` is the commit that its checks are to run on. */
export async function planFromToml(text: string, tree?: Tree): Promise<Plan> {
  const data = await parse(text);
  let written: ((path: KeyPath) => KeyPath) | undefined;
  try {
    const config = validateConfig(data, TOML_CONFIG_FILE);
    const plan = makePlan(config, TOML_CONFIG_FILE);
    if (!config.split || !tree) return plan;
    if (!(await splitHolds(config, tree))) return { ...plan, notice: OUTDATED_SPLIT };
    written = (path) => asWritten(config, path);
    return makePlan(inParts(config), TOML_CONFIG_FILE);
  } catch (error) {
    throw await withLines(error, text, written);
  }
}
