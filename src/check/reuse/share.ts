// Outputs that a pass left in one of the user's checkouts stand in for running the check in another.
import { join } from "node:path";
import { usersWorkspaces } from "../../run/workspace.ts";
import type { PlannedCheck } from "../config/plan.ts";
import { ExactCopy } from "./copy-exact.ts";
import type { Outputs } from "./outputs.ts";
import { copyShelf, producedOn, type Shelf } from "./shelf.ts";

/** Puts another workspace's outputs for this key on the check's shelf. Returns whether there were any. */
export async function copyShared(
  check: PlannedCheck,
  key: string,
  outputs: Outputs,
  signal: AbortSignal,
): Promise<boolean> {
  for (const workspace of usersWorkspaces()) {
    if (workspace === outputs.workspace) continue;
    const folder = join(workspace, outputs.shelfInWorkspace(check));
    const produced = producedOn(folder);
    const shared = produced?.key === key && produced.shared;
    if (!shared || !Bun.deepEquals(shared.folders, outputs.folders) || !outputs.hasRoomFor(produced.paths)) continue;
    const shelf: Shelf = { workspace, folder, produced };
    const exact = new ExactCopy(workspace, shared);
    const fill = async (stage: string): Promise<boolean> => {
      const isCopied = await copyShelf(shelf, stage, { here: (path) => path, copy: exact.copy, signal });
      if (isCopied) exact.finishFolders();
      return isCopied;
    };
    if (await outputs.shelve(check, produced, fill)) return true;
    // Every other pass on the key has made the same kind of file.
    if (exact.metItsPlace) return false;
  }
  return false;
}
