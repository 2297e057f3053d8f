import { join } from "node:path";
import { readManifest } from "../../../../scripts/manifest.ts";
import type { RepoFiles } from "../../../../scripts/repo-files.ts";
import { placeholder } from "../../../../scripts/shell-task.ts";
import { actionOf, type WorkflowStep } from "../schema.ts";
import { fillWith, type Scope } from "../scope.ts";
import { toolVersion } from "../versions.ts";
import type { Equivalent, Use } from "./action.ts";

/** The tool that each action installs. Its version is the input `TOOL-version`, or `version`. */
const TOOLS: readonly [RegExp, string][] = [
  [/setup-node$|^volta-cli\/action$/, "node"],
  [/setup-python$|^deadsnakes\/action$/, "python"],
  [/setup-go(-faster)?$/, "go"],
  [/setup-ruby(-pkgs)?$/, "ruby"],
  [/setup-java$/, "java"],
  [/rust-toolchain$|^actions-rs\/toolchain$|setup-rust(-action)?$/, "rust"],
  [/^pnpm\/(action-setup|setup)$/, "pnpm"],
  [/(install|actions|setup)-poetry$/, "poetry"],
  [/setup-cached-uv$/, "uv"],
  [/setup-(bun|deno|uv|php|dotnet|task|just|pdm|swift|zig|terraform|helm)$/, "$1"],
];
const PIN_FILES: Record<string, string[]> = {
  node: [".nvmrc", ".node-version"],
  python: [".python-version"],
  ruby: [".ruby-version", ".tool-versions"],
  rust: ["rust-toolchain.toml", "rust-toolchain"],
};
/** Each prints what its action gives as the output `TOOL-version`. */
const VERSION_COMMANDS: Record<string, string> = {
  node: "node -v",
  python: "python3 --version | cut -d' ' -f2",
  go: "go version | cut -d' ' -f3 | cut -c3-",
  bun: "bun --version",
};

function toolOf(action: string): string | undefined {
  const [pattern, tool] = TOOLS.find(([one]) => one.test(action)) ?? [];
  return tool === "$1" ? pattern?.exec(action)?.[1] : tool;
}

function versionAsked(tool: string, given: Record<string, string>, ref: string): string {
  const named =
    /^(stable|beta|nightly|miri|clippy|\d+\.\d)/.test(ref) && tool === "rust"
      ? ref.replace(/miri|clippy/, "nightly")
      : "";
  return given[`${tool}-version`] || given.toolchain || given.version || named;
}

/** The versions that a step asks for, as it wrote them. */
export function toolsAskedBy(step: WorkflowStep, scope: Scope): [tool: string, version: string][] {
  const action = actionOf(step) ?? "";
  const tool = action.endsWith("setup-uv") ? "python" : toolOf(action);
  return tool ? [[tool, fillWith(versionAsked(tool, step.with, ""), scope, () => "")]] : [];
}

/** The package manager that package.json pins, as a tool. */
export function pinnedManager(files: RepoFiles): Record<string, string> {
  const name = /^(pnpm|yarn)@/.exec(readManifest(files, "package.json")?.packageManager ?? "")?.[1];
  return name ? { [name]: "package.json" } : {};
}

/** Stable Rust can stand in for a beta, but not for a nightly, which rustup runs if this machine has it. */
export function rustToolchain(name: string): Equivalent {
  if (!name.startsWith("nightly")) return { tools: { rust: /^\d/.test(name) ? name : "*" } };
  return { tools: { rust: "*" }, env: { RUSTUP_TOOLCHAIN: name } };
}

function extrasOf(tool: string, { action, given, files, scope }: Use): Equivalent {
  if (tool === "ruby" && given["bundler-cache"] === "true") {
    const cwd = given["working-directory"] ?? ".";
    const env = { BUNDLE_PATH: `${placeholder("prefix")}/bundle` };
    const locked: Record<string, string> =
      !scope.env.BUNDLE_GEMFILE && files.first(cwd, "Gemfile.lock") ? { BUNDLE_FROZEN: "true" } : {};
    return { run: "bundle install", cwd, env: { ...env, ...locked } };
  }
  if (tool === "pnpm" && !/^(false|null|)$/.test(given.run_install ?? "")) return { run: "pnpm install" };
  if (tool === "uv" && given["python-version"]) return { env: { UV_PYTHON: given["python-version"] } };
  if (tool !== "rust") return {};
  const provides = (given.targets ?? given.target ?? "").match(/[\w.-]+/g) ?? [];
  const flags = action.startsWith("actions-rust-lang/") ? (given.rustflags ?? "-D warnings") : "";
  return { provides, env: flags ? { RUSTFLAGS: flags } : {} };
}

/** An action that installs a tool becomes an entry of `tools`. */
export function setupEquivalent(use: Use): Equivalent | undefined {
  const { action, ref, given, files, scope } = use;
  const tool = toolOf(action);
  if (!tool) return undefined;
  const asked = versionAsked(tool, given, ref).replace(/^default$/, "");
  const named = given[`${tool}-version-file`] ?? given["version-file"] ?? (files.has(asked) ? asked : undefined);
  const inRepository = named && join(named).replace(`${scope.checkoutPath}/`, "");
  const pin =
    inRepository || !asked ? files.first(".", ...(inRepository ? [inRepository] : (PIN_FILES[tool] ?? []))) : undefined;
  const version =
    pin ?? (asked ? toolVersion(asked, scope.machine.versions[tool]) : (pinnedManager(files)[tool] ?? "*"));
  const base = tool === "rust" && !pin ? rustToolchain(asked.replace(/^stable.*/, "")) : { tools: { [tool]: version } };
  const extras = extrasOf(tool, use);
  const outputs = (name: string): string | undefined => (name === "python-path" ? "python3" : undefined);
  const probe = Object.hasOwn(VERSION_COMMANDS, tool)
    ? { output: `${tool}-version`, command: VERSION_COMMANDS[tool] ?? "" }
    : undefined;
  return { ...base, ...extras, outputs, probe, env: { ...base.env, ...extras.env } };
}

/** The tools of a container's image, whose steps run on this machine instead. */
export function toolsOfImage(image: string): Record<string, string> {
  const [, name = "", tag = ""] =
    /(?:^|\/)(node|python|golang|ruby|rust|swift|php)(?::(\d[\d.]*)?.*)?$/.exec(image) ?? [];
  return name ? { [name.replace("golang", "go")]: tag || "*" } : {};
}
