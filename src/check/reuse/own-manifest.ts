// Most edits of a package.json, such as a new version or script, change nothing that its install does.

import type { Tree, TreeEntry } from "../../git/tree.ts";
import type { Memos } from "../../store/memos.ts";
import { digest } from "../../system/hash.ts";
import type { PlannedCheck } from "../config/plan.ts";
import { installScriptsOf, isPlainInstall, looksFurther } from "./installs.ts";

/** Raise it when the same file would come to give another essence. */
const ESSENCE_FORMAT = 1;
const OWN_FILES = ["package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-workspace.yaml"];
const NOT_INSTALLED: string[] = `
  description keywords homepage bugs repository funding license author contributors maintainers
  files main module types typings typesVersions exports sideEffects
`.match(/\w+/g) as string[];

interface Essence {
  digest: string;
  isWorkspace?: boolean;
  looksFurther?: boolean;
}

/** The files that a plain install's key may hold only the essence of. A folder's may be those of a workspace's member. */
export function ownFilesOf({ inputs, command = [], cwd = "." }: PlannedCheck): string[] {
  return inputs === "install" && cwd === "." && isPlainInstall(command) ? OWN_FILES : [];
}

function withoutLabels({ version, ...rest }: Record<string, unknown>): Record<string, unknown> {
  for (const field of NOT_INSTALLED) delete rest[field];
  // npm refuses a version that is none.
  return /^\d{1,9}\.\d{1,9}\.\d{1,9}(-[a-z]+(\.\d{1,9})?)?$/.test(String(version)) ? rest : { ...rest, version };
}

function essenceOf(name: string, text: string, preparesLater: boolean): Essence {
  try {
    if (name === "pnpm-workspace.yaml") {
      const { packages } = (Bun.YAML.parse(text) ?? {}) as { packages?: unknown[] };
      return { digest: digest(text), isWorkspace: Boolean(packages?.length) };
    }
    const data = withoutLabels(JSON.parse(text.trim()));
    if (name !== "package.json") {
      const packages = data.packages as Record<string, Record<string, unknown>> | undefined;
      return { digest: digest({ ...data, packages: { ...packages, "": withoutLabels(packages?.[""] ?? {}) } }) };
    }
    const { prepare, ...others } = installScriptsOf(data.scripts);
    const rest = JSON.stringify({ ...data, scripts: preparesLater ? others : { ...others, prepare } });
    return { digest: digest(rest), isWorkspace: "workspaces" in data, looksFurther: looksFurther(name, rest) };
  } catch {
    return { digest: digest(text), looksFurther: true };
  }
}

/**
 * What the install's key holds for its own files. They count whole where a workspace's packages or a script may depend on
 * any field, and where npm would copy one into a lockfile.
 */
export async function weighOwnFiles(
  { command = [], preparesLater = false }: PlannedCheck,
  entries: Pick<TreeEntry, "path" | "oid">[],
  tree: Tree,
  memos: Memos,
): Promise<{ essence?: string[]; looksFurther: boolean }> {
  const all = entries.map(async ({ path, oid }) => {
    const key = digest("essence", ESSENCE_FORMAT, path, oid, preparesLater);
    const known = memos.get<Essence>(key);
    if (known) return known;
    const essence = essenceOf(path, await tree.text({ oid }), preparesLater);
    memos.set(key, essence);
    return essence;
  });
  const essences = await Promise.all(all);
  const looksFurther = essences.some((one) => one.looksFurther);
  const relocks = command[0] === "npm" && !command.includes("ci") && !command.includes("--no-package-lock");
  if (looksFurther || relocks || essences.some((one) => one.isWorkspace)) return { looksFurther };
  return { essence: essences.map((one, at) => `${entries[at]?.path} ${one.digest}`), looksFurther };
}
