import { TOML_CONFIG_FILE } from "../../../config/names.ts";
import type { RepoFiles } from "../../../scripts/repo-files.ts";
import type { TomlLayout } from "./toml.ts";

export interface FileStyle extends TomlLayout {
  /** The licence comment that the repository's other settings files begin with. */
  licence: string[];
  /** Comments that the repository's linter needs in order to accept the file. */
  directives: string[];
}

/** What `.editorconfig` says about the config's file. */
function editorSettings(files: RepoFiles): Map<string, string> {
  const settings = new Map<string, string>();
  let applies = false;
  for (const line of files.text(".editorconfig").split("\n")) {
    const section = /^\s*\[(.+)\]/.exec(line)?.[1];
    if (section) applies = new Bun.Glob(section.replace(/^\//, "").replace(/^\*\*\./, "*.")).match(TOML_CONFIG_FILE);
    const [, name, value] = /^\s*(\w+)\s*=\s*(\w+)/.exec(line) ?? [];
    if (applies && name && value) settings.set(name, value);
  }
  return settings;
}

function licenceOf(files: RepoFiles): string[] {
  const peers = files.paths.filter((path) => /^([^/]+\.toml|(\.github\/workflows\/)?[^/]+\.ya?ml)$/.test(path));
  const heads = peers.map((path) => /^(#.*\n)+/.exec(files.text(path).replaceAll("\r", ""))?.[0] ?? "");
  const licences = heads.filter((head) => /SPDX-|Copyright|Licensed (to|under)/.test(head));
  const shortest = licences.toSorted((a, b) => a.length - b.length)[0];
  return shortest && licences.length * 2 >= peers.length ? shortest.trimEnd().split("\n") : [];
}

const LAYOUT_RULES = [
  "array-bracket-newline",
  "array-bracket-spacing",
  "array-element-newline",
  "indent",
  "tables-order",
];

/** ESLint's rules for TOML ask for a layout that no formatter gives, and their options are in code. */
function directivesFor(files: RepoFiles): string[] {
  const texts = files.paths.filter((path) =>
    /^(package\.json|pnpm-lock\.yaml|package-lock\.json|(yarn|bun)\.lock)$/.test(path),
  );
  const lintsToml = texts.some((path) => /eslint-plugin-toml|@antfu\/eslint-config/.test(files.text(path)));
  return lintsToml ? LAYOUT_RULES.map((rule) => `# eslint toml/${rule}: off`) : [];
}

/** The repository's own linters will see the config, so it is laid out as their settings ask. */
export function styleOf(files: RepoFiles): FileStyle {
  const editor = editorSettings(files);
  const configs = files.paths.filter((path) => /^\.?(oxfmtrc|taplo|dprint)\.\w+$/.test(path));
  const settings = configs.map((path) => files.text(path)).join("\n");
  const number = (pattern: RegExp): number => Number(pattern.exec(settings)?.[1]);
  const usesOxfmt =
    configs.some((path) => path.includes("oxfmt")) || /"(oxfmt|vite-plus)"/.test(files.text("package.json"));
  const usual = usesOxfmt ? Number(editor.get("max_line_length")) || 100 : settings.includes("dprint") ? 120 : 80;
  // taplo does not read `.editorconfig`.
  if (configs.some((path) => path.includes("taplo"))) editor.clear();
  const usesTabs = /useTabs"?\s*:\s*true/.test(settings) || editor.get("indent_style") === "tab";
  const spaces = number(/(?:tabWidth|indentWidth)"?\s*:\s*(\d+)/) || Number(editor.get("indent_size")) || 2;
  return {
    width: number(/(?:printWidth|lineWidth|column_width)"?\s*[:=]\s*(\d+)/) || usual,
    indent: /indent_string\s*=\s*"( +)"/.exec(settings)?.[1] ?? (usesTabs ? "\t" : " ".repeat(spaces)),
    licence: licenceOf(files),
    directives: directivesFor(files),
  };
}
