import type { Clone } from "../git/clone.ts";
import { type FileDiff, readDiff } from "../git/diff.ts";
import type { Git } from "../git/git.ts";
import { isLockfile, type LockedPackage, readLockfile } from "../git/lockfile/lockfile.ts";
import { digest } from "../system/hash.ts";
import { revealText } from "./disguised.ts";
import { describePackages, missingFrom } from "./lockfile/packages.ts";
import { remainingLines } from "./lockfile/remainder.ts";
import type { ShownDiff } from "./parts.ts";
import type { Unread } from "./unread.ts";

/** A diff, sorted into what the judges will read and what they will not. */
export interface ReviewedChange {
  files: FileDiff[];
  shown: ShownDiff[];
  unread: Unread[];
  /** Each file's patch, less its line numbers, so that a rebase leaves it the same. */
  digests: Record<string, string>;
}

/** Twenty parts, of which three judges could hardly read more within the default budget. */
const MOST_FILE_CHARACTERS = 6_000_000;
const TOO_LARGE = `over the limit of ${MOST_FILE_CHARACTERS / 1e6} million characters for one file`;

const LFS_POINTER = /\n@@ -\S+ \+1,\d @@\n(-.*\n)*[ +]version https:\/\/(git-lfs|hawser)\.github\.com\/spec\//;
/** The content of a file in Git LFS is not here, so only its name can show it to be binary. */
const ASSET =
  /\.(png|jpe?g|gif|webp|avif|heic|bmp|tiff?|tga|exr|psd|ico|icns|pdf|docx|xlsx|pptx|woff2?|[ot]tf|mp[34]|wav|ogg|flac|webm|mov|avi|mkv|zip|t?gz|bz2|xz|zst|7z|jar|whl|exe|dll|so|dylib|wasm|bin|blend|fbx|glb|uasset|umap|onnx|safetensors|pt|h5|np[yz]|parquet|sqlite)$/i;

function patchDigest({ patch, binary, oldOid, oid }: FileDiff): string {
  const text = patch.replace(/\nindex \w+\.\.\w+/, "").replace(/\n@@ -\S+ \+\S+ @@/g, "\n@@");
  // Where the patch does not spell out the bytes, the objects have to.
  const exact = binary || text.includes("\uFFFD") ? oldOid + oid : "";
  return Bun.CryptoHasher.hash("sha256", text + exact, "hex").slice(0, 32);
}

export async function readChange(clone: Clone, from: string, to: string): Promise<ReviewedChange> {
  const files = await readDiff(clone, from, to);
  // Not only `binary` ones: where a link becomes such a file, the patch has the link's lines.
  const hidden = files.filter(({ patch }) => patch.includes("\nBinary files "));
  const revealed = await revealText(clone.git, hidden, MOST_FILE_CHARACTERS);
  const shown: ShownDiff[] = [];
  const unread: Unread[] = [];
  for (const file of files) {
    const { path, oldOid, oid } = file;
    const leaveText = (reason: string): unknown => unread.push({ path, reason, textId: digest(path, oldOid, oid) });
    const found = revealed.get(file);
    if (found) Object.assign(file, { binary: true, patch: found.patch ?? file.patch });
    const patch = (!found && isLockfile(path) && (await summariseLockfile(clone.git, file))) || file.patch;
    if (found?.tooLarge || patch.length > MOST_FILE_CHARACTERS) {
      leaveText(TOO_LARGE);
      continue;
    }
    const inLfs = patch.length < 10_000 && LFS_POINTER.test(patch);
    if (found?.binary || (inLfs && ASSET.test(path))) unread.push({ path, reason: "binary" });
    else if (inLfs) leaveText("in Git LFS, and may be text");
    if (!found?.binary || found.patch) shown.push({ path, patch });
  }
  return { files, shown, unread, digests: Object.fromEntries(files.map((file) => [file.path, patchDigest(file)])) };
}

export function changeDigest(change: ReviewedChange): string {
  return digest(change.digests);
}

async function packagesIn(git: Git, path: string, mode: string, oid: string): Promise<LockedPackage[] | undefined> {
  if (Number(mode) === 0) return [];
  return mode.startsWith("100") ? readLockfile(path, await git.run(["cat-file", "blob", oid])) : undefined;
}

/** What a judge reads in place of a lockfile's diff. Nothing when either side cannot be parsed. */
export async function summariseLockfile(git: Git, file: FileDiff): Promise<string | undefined> {
  const hunksAt = file.patch.indexOf("\n@@ ");
  if (hunksAt < 0) return undefined;
  const [before, after] = await Promise.all([
    packagesIn(git, file.oldPath, file.oldMode, file.oldOid),
    packagesIn(git, file.path, file.mode, file.oid),
  ]);
  if (!before || !after) return undefined;
  const remainder = remainingLines(file.patch.slice(hunksAt), missingFrom(after, before), missingFrom(before, after));
  return [
    file.patch.slice(0, hunksAt),
    "(a lockfile, as drover's summary of what changed)",
    ...describePackages(before, after),
    ...(remainder.length > 0 ? ["(what else changed in it, by line number)", ...remainder] : []),
  ].join("\n");
}
