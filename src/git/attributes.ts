// Git takes a merge's attributes from the worktree, and before 2.41 from nowhere else. drover's own copy has none.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { remove, writeText } from "../system/files.ts";
import type { Git } from "./git.ts";
import { Tree } from "./tree.ts";

const MOST_BYTES = 1 << 20;
/** drover knows markers of one length, and a filter is a program. */
const OVERRULED = "* !conflict-marker-size !filter";

export interface MergeRules {
  /** The commit whose `.gitattributes` count. */
  attributesOf: string;
  /** Whether `merge=union` settles a conflict. To a forge it is one all the same, until the base has been merged in. */
  unions?: boolean;
}

/** Only git's own drivers are left. Any other is a program, which would run as the user on a branch's files. */
function harmless(text: string, unions: boolean): string {
  const builtIn = ["text", "binary", ...(unions ? ["union"] : [])];
  const kept = text.replace(/(?<=\s)merge=(\S*)/g, (set, driver: string) =>
    builtIn.includes(driver) ? set : "!merge",
  );
  return `${kept}\n${OVERRULED}\n`;
}

/** A folder that holds only a commit's `.gitattributes` files, to serve as the worktree of a merge. */
export async function attributesFolder(
  git: Git,
  { attributesOf, unions = false }: MergeRules,
): Promise<Disposable & { path: string }> {
  const tree = new Tree(git, attributesOf);
  // Git follows no link here, and a crafted tree can hold "..".
  const files = (await tree.named(".gitattributes")).filter(
    ({ mode, path }) => mode.startsWith("100") && !/(^|\/)(\.\.|\.git)\//i.test(path),
  );
  const blobs = await tree.smallBlobs(files, MOST_BYTES);
  const folder = mkdtempSync(join(tmpdir(), "drover-attributes-"));
  for (const { path, oid } of files) writeText(join(folder, path), harmless(blobs.get(oid)?.toString() ?? "", unions));
  return { path: folder, [Symbol.dispose]: () => remove(folder) };
}
