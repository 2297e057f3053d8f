import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ToolResult, Tools } from "../../config/api.ts";
import { Mode, type Tree, type TreeEntry } from "../../git/tree.ts";
import { messageOf } from "../../system/errors.ts";
import type { Env } from "../../system/exec.ts";
import { ConfigError } from "../config/plan.ts";
import { packageManagerPin, pinIn } from "./pins.ts";
import { type Machine, Prober, questionFor, SELECTING_FILES } from "./probe.ts";
import { alreadyInstalled, type Supply, shimsDefault, throughCorepack, throughMise } from "./supply.ts";
import { meetsRange, rangeOf } from "./versions.ts";

interface Found {
  version?: string;
  supply?: Supply;
}

/** A word such as "nightly" or "pypy3.10" is a channel; "rust-toolchain" is a file, if the commit has it. */
const mayBeFile = (spec: string): boolean => rangeOf(spec) === undefined && !/^\/|(^|\/)\.\.(\/|$)/.test(spec);
const mustBeFile = (spec: string): boolean => rangeOf(spec) === undefined && /\/|\.[a-z]/i.test(spec);

/** By path, with a link to another file followed. */
async function filesAt(tree: Tree, paths: string[]): Promise<Map<string, TreeEntry>> {
  const files = new Map<string, TreeEntry>();
  for (const entry of await tree.at(paths)) {
    const target = entry.mode === Mode.symlink ? join(dirname(entry.path), await tree.text(entry)) : undefined;
    const file = target === undefined ? entry : mayBeFile(target) ? await tree.entry(target) : undefined;
    if (file?.mode.startsWith("100")) files.set(entry.path, file);
  }
  return files;
}

function changesOf(supplies: Supply[], env: Env): Env {
  const folders = supplies.flatMap((supply) => supply.folders);
  const path = folders.length > 0 ? { PATH: [...folders, env.PATH].join(":") } : {};
  return Object.assign(path, ...supplies.map((supply) => supply.variables));
}

class Resolver {
  private readonly prober: Prober;

  constructor(
    private readonly machine: Machine,
    private readonly files: Map<string, TreeEntry>,
  ) {
    this.prober = new Prober(machine, files);
  }

  async resolve(name: string, spec: string): Promise<{ result: ToolResult; supply?: Supply }> {
    const wanted = await this.wanted(name, spec);
    const fits = (found?: Found): boolean => found?.version !== undefined && meetsRange(found.version, wanted);
    const { env } = this.machine;
    const sources = [
      () => this.fromCorepack(name, wanted),
      () => this.tried(name, alreadyInstalled(name, wanted, env)),
      async () => this.tried(name, await throughMise(name, wanted, this.machine)),
    ];
    let found = await this.onPath(name);
    for (const source of sources) {
      const other = fits(found) ? undefined : await source();
      if (other && fits(other)) found = other;
    }
    if (!found.version) found = (await this.tried(name, shimsDefault(name, env))) ?? found;
    return { result: { name, wanted, version: found.version, matches: fits(found) }, supply: found.supply };
  }

  private async wanted(name: string, spec: string): Promise<string> {
    const file = this.files.get(join(spec));
    if (!file && mustBeFile(spec))
      throw new ConfigError(`tools.${name}: expected a version or a file that pins one, but the commit has no ${spec}`);
    if (!file) return spec;
    const text = await this.machine.tree.text(file);
    try {
      return pinIn(spec, text, name) ?? "*";
    } catch (error) {
      throw new ConfigError(`tools.${name}: could not read ${spec}: ${messageOf(error)}`);
    }
  }

  private async onPath(name: string): Promise<Found> {
    const program = questionFor(name, this.machine.env)?.[0];
    const isCorepack = program && realpathSync(program).includes("/corepack/");
    return { version: (isCorepack && (await this.corepackPin(name))) || (await this.prober.versionOf(name)) };
  }

  private async corepackPin(name: string): Promise<string | undefined> {
    const manifest = this.files.get("package.json");
    try {
      return manifest && packageManagerPin(name, Bun.JSONC.parse(await this.machine.tree.text(manifest)));
    } catch {
      // The install will say what is wrong with it.
      return undefined;
    }
  }

  private async fromCorepack(name: string, wanted: string): Promise<Found | undefined> {
    if ((name !== "pnpm" && name !== "yarn") || !questionFor("corepack", this.machine.env)) return undefined;
    const pinned = await this.corepackPin(name);
    if (pinned && meetsRange(pinned, wanted)) return { version: pinned, supply: throughCorepack(name) };
    const range = wanted === "*" ? undefined : rangeOf(wanted);
    const changes = changesOf([throughCorepack(name, range)], this.machine.env);
    const version = await this.prober.versionOf(name, changes, true);
    return version ? { version, supply: throughCorepack(name, version) } : undefined;
  }

  private async tried(name: string, supply: Supply | undefined): Promise<Found | undefined> {
    return supply && { supply, version: await this.prober.versionOf(name, changesOf([supply], this.machine.env)) };
  }
}

/** Finds each tool in the version that the commit asks for, where it can. `env` is what that changes. */
export async function resolveTools(tools: Tools, machine: Machine): Promise<{ results: ToolResult[]; env: Env }> {
  const entries = Object.entries(tools);
  if (entries.length === 0) return { results: [], env: {} };
  const pinFiles = Object.values(tools).filter(mayBeFile);
  const resolver = new Resolver(machine, await filesAt(machine.tree, [...SELECTING_FILES, ...pinFiles]));
  const resolved = await Promise.all(entries.map(([name, spec]) => resolver.resolve(name, spec)));
  // A Node's folder may have a pnpm of its own.
  const nodeLast = resolved.toSorted((a, b) => Number(a.result.name === "node") - Number(b.result.name === "node"));
  const supplies = nodeLast.flatMap(({ supply }) => supply ?? []);
  return { results: resolved.map(({ result }) => result), env: changesOf(supplies, machine.env) };
}

/** A few words on the tools that are not what was asked for, such as "node 20.20.2, not 22". */
export function describeMismatch(results: readonly ToolResult[]): string | undefined {
  const phrases = results
    .filter(({ matches }) => !matches)
    .map(({ name, wanted, version }) =>
      version ? `${name} ${version}, not ${wanted}` : `no ${name}${wanted === "*" ? "" : ` ${wanted}`}`,
    );
  return [...new Set(phrases)].join("; ") || undefined;
}
