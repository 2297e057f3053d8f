import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import type { Config } from "../../config/api.ts";
import { PACKAGE_NAMES } from "../../config/names.ts";
import * as exported from "../../index.ts";
import { messageOf } from "../../system/errors.ts";
import { makePlan } from "../config/make-plan.ts";
import { ConfigError, type Plan } from "../config/plan.ts";
import { validateConfig } from "../config/schema.ts";

Bun.plugin({
  name: "drover",
  setup(build) {
    for (const name of PACKAGE_NAMES) build.module(name, () => ({ exports: { ...exported }, loader: "object" }));
  },
});

function describeLoadError(error: unknown, root: string): string {
  if (error instanceof AggregateError) return describeLoadError(error.errors[0], root);
  const at = (error as Partial<BuildMessage> | undefined)?.position;
  const place = at?.file && at.line > 0 ? ` (${at.file}:${at.line}:${at.column})` : "";
  const hint = error instanceof ResolveMessage ? ". A config can import committed files, built-ins and types" : "";
  const message = (error as Partial<Error> | undefined)?.message ?? String(error);
  return `${message}${place}${hint}`.replaceAll(`${root}/`, "");
}

async function evaluate(root: string, file: string): Promise<unknown> {
  const module = await import(join(root, file)).catch((error) => {
    throw new ConfigError(`${file}: ${describeLoadError(error, root)}`);
  });
  if (module.default === undefined) throw new ConfigError(`${file}: expected a default export`);
  if (typeof module.default !== "function") return module.default;
  try {
    return await module.default({ xcode: exported.xcode, waitFor: exported.waitFor });
  } catch (error) {
    throw new Error(`${file}: its function threw: ${messageOf(error)}`);
  }
}

export async function loadConfig(folder: string, file: string): Promise<{ config: Config; plan: Plan }> {
  const root = realpathSync(folder);
  const ownModules = new Set(Object.keys(require.cache));
  const config = await evaluate(root, file);
  const loadedFiles = Object.keys(require.cache)
    .filter((path) => path.startsWith("/") && !ownModules.has(path))
    .map((path) => relative(root, path));
  const plan = makePlan(validateConfig(config, file), file, loadedFiles);
  // The user's own objects, so that a check's functions keep their `this`.
  return { config: config as Config, plan };
}
