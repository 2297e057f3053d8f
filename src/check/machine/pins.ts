// Reads the version that a repository's file pins.
import { basename } from "node:path";

const OTHER_NAMES: Record<string, string> = { node: "nodejs", go: "golang" };

function at(data: unknown, ...keys: (string | number)[]): unknown {
  return keys.reduce((value, key) => (value as Record<string | number, unknown> | undefined)?.[key], data);
}

function firstText(...values: unknown[]): string | undefined {
  return values.find((value): value is string => typeof value === "string" && value !== "");
}

/** The version in `"packageManager": "pnpm@9.1.0+sha512…"`, which corepack obeys. */
export function packageManagerPin(tool: string, manifest: unknown): string | undefined {
  const [, name, version] = /^([^@]+)@([^+]+)/.exec(firstText(at(manifest, "packageManager")) ?? "") ?? [];
  return name === tool ? version : undefined;
}

function inPackageJson(tool: string, manifest: unknown): string | undefined {
  const engines = ["runtime", "packageManager"].flatMap((key) => at(manifest, "devEngines", key));
  const engine = engines.find((entry) => at(entry, "name") === tool);
  const others = [at(manifest, "volta", tool), at(engine, "version"), at(manifest, "engines", tool)];
  return firstText(packageManagerPin(tool, manifest), ...others);
}

function inToml(tool: string, data: unknown): string | undefined {
  const forMise = [at(data, "tools", tool) ?? at(data, "tools", OTHER_NAMES[tool] ?? tool)].flat()[0];
  const oldestRust = firstText(at(data, "package", "rust-version"), at(data, "workspace", "package", "rust-version"));
  const byTool: Record<string, unknown[]> = {
    rust: [at(data, "toolchain", "channel"), oldestRust && `>=${oldestRust}`],
    python: [at(data, "project", "requires-python"), at(data, "tool", "poetry", "dependencies", "python")],
  };
  const required = [at(data, "required-version"), at(data, "tool", tool, "required-version")];
  return firstText(forMise, at(forMise, "version"), ...(byTool[tool] ?? required));
}

function inGoMod(text: string): string | undefined {
  const oldest = /^toolchain\s+go([\d.]+)/m.exec(text)?.[1] ?? /^go\s+([\d.]+)/m.exec(text)?.[1];
  return oldest && `>=${oldest}`;
}

/** Nothing when the file says nothing of the tool. Throws when it is not valid JSON or TOML. */
export function pinIn(path: string, content: string, tool: string): string | undefined {
  const [name, text] = [basename(path), content.replace(/^\uFEFF/, "")];
  if (name === "global.json") return firstText(at(Bun.JSONC.parse(text), "sdk", "version"));
  if (name.endsWith(".json")) return inPackageJson(tool, JSON.parse(text));
  if (name.endsWith(".toml") || text.includes("[toolchain]")) return inToml(tool, Bun.TOML.parse(text));
  if (name === "go.mod" || name === "go.work") return inGoMod(text);
  if (name === "Gemfile") return /^ruby\s+["']([^"']+)/m.exec(text)?.[1];
  const lines = text.split("\n").map((line) => line.replace(/#.*/, "").trim());
  if (name !== ".tool-versions" && name !== ".sdkmanrc") return lines.find(Boolean);
  const rows = lines.map((line) => line.split(/[\s=]+/));
  return rows.find(([first]) => first === tool || (first && first === OTHER_NAMES[tool]))?.[1];
}
