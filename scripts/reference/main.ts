// Writes the JSON Schemas, and the generated parts of the manual's three references, from the code's own definitions.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { configSchema } from "../../src/check/config/schema.ts";
import { buildProgram } from "../../src/cli/program.ts";
import { TOML_CONFIG_FILE } from "../../src/config/names.ts";
import { settingsSchema } from "../../src/config/settings-schema.ts";
import { withCommands } from "./commands.ts";
import { convert, schemaFile } from "./json-schema.ts";
import { withKeys } from "./keys.ts";
import { ROOT } from "./markdown.ts";

/** What each file should hold, by its path. */
export async function referenceFiles(): Promise<Record<string, string>> {
  const read = (path: string): string => readFileSync(join(ROOT, path), "utf8");
  const config = convert(configSchema(TOML_CONFIG_FILE));
  const settings = convert(settingsSchema);
  return {
    "docs/commands.md": withCommands(read("docs/commands.md"), await buildProgram()),
    "docs/config.md": withKeys(read("docs/config.md"), config),
    "docs/settings.md": withKeys(read("docs/settings.md"), settings),
    "schemas/drover.schema.json": schemaFile("A repository's drover.toml", config),
    "schemas/settings.schema.json": schemaFile("Your drover settings", settings),
  };
}

if (import.meta.main) {
  for (const [path, text] of Object.entries(await referenceFiles())) {
    writeFileSync(join(ROOT, path), text);
    console.log(`Wrote ${path}`);
  }
}
