import { emptyTreeFor, type Git, WITHOUT_INDEX } from "../git.ts";
import { Mode, type TreeEntry } from "../tree.ts";

/** What drover remembers of a checkout between runs. */
export interface Layout {
  sha: string;
  gitlinks: TreeEntry[];
  /** The files that mark a project whose builds may be cached. */
  manifests: string[];
  /** One for each tracked folder. */
  stamps: [folder: string, stamp: string][];
}

interface Survey {
  folders: Set<string>;
  /** Folders whose tracked content differs. What was tracked in one may now be a stray, with no change to its stamp. */
  changed: Set<string>;
  gitlinks: TreeEntry[];
  manifests: string[];
  attributesChanged: boolean;
  /** Whether all that differs from the last layout is the content of Rust sources. */
  onlyRustEdited: boolean;
}

// Not a build script: what it no longer generates would stay in its output folder.
const RUST_SOURCE = /(?<!(^|\/)build)\.rs$/;
const MANIFEST = /(^|\/)(pyproject\.toml|setup\.(py|cfg)|uv\.toml|Cargo\.toml|Package\.swift)$/;

/** The folders and submodules of `sha`, found from the difference to the last layout, at the cost of that difference. */
export async function readLayout(git: Git, sha: string, before: Layout | undefined): Promise<Survey> {
  const from = before?.sha ?? emptyTreeFor(sha);
  const fields = await git.list(
    ["diff-tree", "-r", "-t", "-z", "--no-renames", "--ignore-submodules=none", from, sha],
    WITHOUT_INDEX,
  );
  const folders = new Set(["", ...(before?.stamps ?? []).map(([folder]) => folder)]);
  const gitlinks = new Map(before?.gitlinks.map((entry) => [entry.path, entry]));
  const changed = new Set(fields.length > 0 ? [""] : []);
  const manifests = new Set(before?.manifests);
  let attributesChanged = false;
  let onlyRustEdited = before !== undefined;
  for (let at = 0; at < fields.length; at += 2) {
    const [modeBefore, mode, , oid = ""] = (fields[at] ?? "").slice(1).split(" ");
    const path = fields[at + 1] ?? "";
    if (modeBefore === Mode.folder) folders.delete(path);
    if (modeBefore === Mode.submodule) gitlinks.delete(path);
    if (mode === Mode.folder) for (const set of [folders, changed]) set.add(path);
    if (mode === Mode.submodule) gitlinks.set(path, { mode, oid, path });
    if (MANIFEST.test(path)) manifests[mode?.startsWith("100") ? "add" : "delete"](path);
    attributesChanged ||= path.endsWith(".gitattributes");
    onlyRustEdited &&= modeBefore === mode && (mode === Mode.folder || RUST_SOURCE.test(path));
  }
  return {
    folders,
    changed,
    gitlinks: [...gitlinks.values()],
    manifests: [...manifests],
    attributesChanged,
    onlyRustEdited,
  };
}
