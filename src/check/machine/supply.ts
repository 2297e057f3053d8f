// Other versions of a tool than the one on the PATH.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { capture, type Env } from "../../system/exec.ts";
import { readText } from "../../system/files.ts";
import { digest } from "../../system/hash.ts";
import { listed, userPath } from "../../system/user-paths.ts";
import { fileIdentity } from "./identity.ts";
import { type Machine, questionFor, recallTool, rememberTool } from "./probe.ts";
import { meetsRange, oneVersionOf, rangeOf } from "./versions.ts";

const INSTALL_LIMIT_MS = 900_000;
const RETRY_AFTER_MS = 600_000;

/** Folders to put first on the PATH, and variables that go with them. */
export interface Supply {
  folders: string[];
  variables: Env;
}

const INSTALLED_IN: Record<string, string[]> = {
  node: [".nvm/versions/node", ".nodenv/versions", ".volta/tools/image/node", ".asdf/installs/nodejs"],
  python: [".pyenv/versions", ".asdf/installs/python"],
  ruby: [".rbenv/versions", ".asdf/installs/ruby"],
  java: [".sdkman/candidates/java"],
};

function supplyOf(tool: string, folders: string[]): Supply {
  const home = dirname(folders[0] ?? "");
  const byTool: Record<string, Env> = { java: { JAVA_HOME: home }, go: { GOROOT: undefined } };
  return { folders, variables: byTool[tool] ?? {} };
}

/** The newest that fits, of those that the user's version managers hold. */
export function alreadyInstalled(tool: string, wanted: string, env: Env): Supply | undefined {
  if (tool === "rust") {
    const fits = (name: string): boolean => /^(-[a-z]|\.\d)/.test(name.slice(wanted.length)) && name.startsWith(wanted);
    const toolchain = listed(userPath(env, ".rustup/toolchains")).findLast(fits);
    return toolchain ? { folders: [], variables: { RUSTUP_TOOLCHAIN: toolchain } } : undefined;
  }
  const roots = Object.hasOwn(INSTALLED_IN, tool) ? (INSTALLED_IN[tool] ?? []).map((path) => userPath(env, path)) : [];
  const installs = roots.flatMap((root) =>
    listed(root).map((name) => ({ bin: join(root, name, "bin"), version: /^v?(\d+\.\d+\.\d+)/.exec(name)?.[1] ?? "" })),
  );
  const fitting = installs.filter(({ version }) => version && meetsRange(version, wanted));
  const newest = fitting.sort((a, b) => Bun.semver.order(a.version, b.version)).at(-1);
  return newest && supplyOf(tool, [newest.bin]);
}

/** A shim refuses to run where the repository pins a version that it lacks. This has it run the user's default. */
export function shimsDefault(tool: string, env: Env): Supply | undefined {
  const manager = new Map(Object.entries({ python: "pyenv", ruby: "rbenv", node: "nodenv", go: "goenv" })).get(tool);
  if (!manager || !questionFor(tool, env)?.[0]?.includes("/shims/")) return undefined;
  const versions = readText(userPath(env, `.${manager}/version`))
    ?.trim()
    .split(/\s+/)
    .join(":");
  return { folders: [], variables: { [`${manager.toUpperCase()}_VERSION`]: versions || "system" } };
}

/** Programs that run `corepack pnpm@VERSION`. With no version, corepack reads it from package.json. */
export function throughCorepack(tool: string, version?: string): Supply {
  const variables = { [`DROVER_${tool.toUpperCase()}`]: version ? `${tool}@${version}` : tool };
  return { folders: [join(import.meta.dir, "corepack", tool)], variables };
}

/** In the sandbox, mise installs nothing and only finds what it has. */
export async function throughMise(tool: string, wanted: string, machine: Machine): Promise<Supply | undefined> {
  const { env, signal, confine } = machine;
  const mise = questionFor("mise", env)?.[0];
  const version = rangeOf(wanted) === "*" && tool !== "node" ? "latest" : oneVersionOf(wanted);
  // Anything else could name a plugin, a path or a flag.
  if (!mise || !/^\w[\w.-]*$/.test(tool) || !/^\w[\w.+-]*$/.test(version)) return undefined;
  const spec = `${tool}@${version}`;
  const key = digest("mise", spec, fileIdentity(mise), userPath(env, ".local/share/mise"), Boolean(confine));
  const known = recallTool<{ folders: string[]; at: number }>(key);
  let folders = known?.folders ?? [];
  const holds = folders.length > 0 ? folders.every(existsSync) : Date.now() - (known?.at ?? 0) < RETRY_AFTER_MS;
  if (!holds) {
    const run = (verb: string): ReturnType<typeof capture> => {
      const command = [mise, verb, spec];
      return capture(confine?.(command) ?? command, { cwd: "/", env, signal, timeout: INSTALL_LIMIT_MS });
    };
    if (!confine) await run("install");
    folders = (await run("bin-paths")).stdout.split("\n").filter((line) => line.startsWith("/") && existsSync(line));
    signal.throwIfAborted();
    rememberTool(key, { folders, at: Date.now() });
  }
  // mise has rustup install it.
  if (tool === "rust") return alreadyInstalled(tool, version, env);
  return folders.length > 0 ? supplyOf(tool, folders) : undefined;
}
