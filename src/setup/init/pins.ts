import { dirname, join } from "node:path";
import { readManifest } from "../../scripts/manifest.ts";
import type { RepoFiles } from "../../scripts/repo-files.ts";
import { programOf } from "../../scripts/shell/commands.ts";
import { reach } from "../../scripts/shell/reach.ts";
import type { ShellTask } from "../../scripts/shell-task.ts";

interface Toolchain {
  programs: RegExp;
  /** Files that pin nothing else, best first. */
  pins: string[];
  /** What `.tool-versions` and mise call it. */
  listedAs: string;
}

const TOOLCHAINS: Record<string, Toolchain> = {
  node: { programs: /^(node|npm|npx|pnpm|yarn)$/, pins: [".nvmrc", ".node-version"], listedAs: "node(js)?" },
  python: { programs: /^(python3?|pip3?|pytest|poetry|tox)$/, pins: [".python-version"], listedAs: "python" },
  ruby: { programs: /^(ruby|bundle|rails|rake|rspec)$/, pins: [".ruby-version"], listedAs: "ruby" },
  rust: { programs: /^(cargo|rustc)$/, pins: ["rust-toolchain.toml", "rust-toolchain"], listedAs: "rust" },
  go: { programs: /^(go|gofmt)$/, pins: ["go.mod"], listedAs: "go(lang)?" },
  java: { programs: /^(java|mvnw?|gradlew?)$/, pins: [".java-version"], listedAs: "java" },
  bun: { programs: /^bunx?$/, pins: [".bun-version"], listedAs: "bun" },
  deno: { programs: /^deno$/, pins: [".dvmrc"], listedAs: "deno" },
  pnpm: { programs: /^pnpm$/, pins: [], listedAs: "pnpm" },
  yarn: { programs: /^yarn$/, pins: [], listedAs: "yarn" },
  uv: { programs: /^uvx?$/, pins: [], listedAs: "uv" },
};
const LISTS = ["mise.toml", ".mise.toml", ".tool-versions"];

function pinOf(files: RepoFiles, name: string, toolchain: Toolchain, folder: string): string | undefined {
  const { pins, listedAs } = toolchain;
  const manifest = join(folder, "package.json");
  if (readManifest(files, manifest)?.packageManager.startsWith(`${name}@`)) return manifest;
  const line = new RegExp(`^\\s*${listedAs}[\\s=]`, "m");
  const list = LISTS.map((file) => join(folder, file)).find((path) => line.test(files.text(path)));
  const own = files.first(folder, ...pins);
  // go.mod gives only the least version that will do.
  const pin = name === "go" ? (list ?? own) : (own ?? list);
  return pin ?? (folder === "." ? undefined : pinOf(files, name, toolchain, dirname(folder)));
}

/** The toolchains that these tasks use, each with the file that pins it, or `*` where none does. */
export function pinsFor(files: RepoFiles, tasks: ShellTask[]): Record<string, string> {
  const tools: Record<string, string> = {};
  for (const task of tasks) {
    const programs = [task.script.trim().split(/\s/), ...reach(files, task).map(({ words }) => words)].map(programOf);
    const folder = /^(\$|\/|\.\.)/.test(task.cwd) ? "." : task.cwd;
    for (const [name, toolchain] of Object.entries(TOOLCHAINS)) {
      if (!programs.some((program) => toolchain.programs.test(program))) continue;
      // A script may name a program in a branch that never runs, so only a step's own counts without a pin.
      const pin =
        pinOf(files, name, toolchain, folder) ?? (toolchain.programs.test(programs[0] ?? "") ? "*" : undefined);
      if (pin && (tools[name] ?? "*") === "*") tools[name] = pin;
    }
  }
  return tools;
}
