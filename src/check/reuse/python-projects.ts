// uv caches its build of a local project by the project's path and the change time of a few of its files. In a checkout
// both outlast a commit, so uv would install another commit's build, and not run the hooks that write into the tree.
import { basename, dirname, join, resolve } from "node:path";
import type { Checkout } from "../../git/checkout/checkout.ts";
import { statsOf } from "../../git/checkout/strays.ts";
import { readCached, readText } from "../../system/files.ts";

const PROJECT_FILES = ["pyproject.toml", "setup.py", "setup.cfg"];

/** The folders that these files record an install from. */
export function projectsInstalledBy(base: string, paths: string[]): string[] {
  const records = paths.filter((path) => path.endsWith(".dist-info/direct_url.json") && statsOf(base, path)?.isFile());
  const urls = records.map((path) => String(readCached<{ url?: string }>(join(base, path))?.url));
  return urls.filter((url) => url.startsWith("file:///")).map((url) => resolve(Bun.fileURLToPath(url)));
}

/** Has uv build the projects of a checkout and its submodules afresh, once in each run. */
export class PythonProjects {
  /** By folder, for those that uv has yet to see changed. */
  private readonly renewals = new Map<string, () => void>();

  get anyStale(): boolean {
    return this.renewals.size > 0;
  }

  /** Call it after a sync, before any check. */
  async findIn(checkout: Checkout): Promise<void> {
    const files = checkout.manifests.filter((path) => PROJECT_FILES.includes(basename(path)));
    const projects = Map.groupBy(files, (path) => dirname(path));
    for (const [folder, own] of projects) {
      own.push(...(await namedKeys(checkout, folder)));
      this.renewals.set(join(checkout.worktree, folder), () => checkout.watch.touch(own));
    }
    await checkout.watch.cover([...projects.values()].flat());
    for (const submodule of checkout.submodules.values()) await this.findIn(submodule);
  }

  renew(except: string[]): void {
    for (const [folder, renew] of this.renewals) {
      if (except.includes(folder)) continue;
      renew();
      this.renewals.delete(folder);
    }
  }
}

/** A project's `cache-keys` replace the usual files. uv goes by the newest, so one file of each will do. */
async function namedKeys(checkout: Checkout, folder: string): Promise<string[]> {
  const paths = ["pyproject.toml", "uv.toml"].map((name) => join(folder, name));
  const settings = paths.filter((path) => checkout.manifests.includes(path));
  const globs = settings.flatMap((path) => fileKeysIn(readText(join(checkout.worktree, path)) ?? ""));
  if (globs.includes("pyproject.toml")) return [];
  const matches = await Promise.all(globs.map((glob) => checkout.tracked(join(folder, glob))));
  return matches.flatMap((files) => files.slice(0, 1));
}

function fileKeysIn(text: string): string[] {
  if (!text.includes("cache-keys")) return [];
  try {
    type Settings = { "cache-keys"?: (string | { file?: string })[]; tool?: { uv?: Settings } };
    const settings = Bun.TOML.parse(text) as Settings;
    const keys = (settings.tool?.uv ?? settings)["cache-keys"] ?? [];
    return keys.map((key) => (typeof key === "string" ? key : key.file)).filter((glob) => typeof glob === "string");
  } catch {
    // uv says what is wrong with it.
    return [];
  }
}
