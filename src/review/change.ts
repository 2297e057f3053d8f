import type { Clone } from "../git/clone.ts";
import { type FileDiff, patchText, readDiff } from "../git/diff.ts";
import { digest } from "../system/hash.ts";

export interface Unread {
  path: string;
  reason: string;
}

/** A diff, sorted into what the judges will read and what they will not. */
export interface Change {
  files: FileDiff[];
  unread: Unread[];
  /** Each file's patch, less its line numbers, so that a rebase leaves it the same. */
  digests: Record<string, string>;
}

const GENERATED =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|(yarn|bun|Cargo|uv|poetry|Gemfile|composer|Podfile|flake|Pipfile)\.lock)$|\.min\.(js|css)$|\.(js|css)\.map$/;
const ASSET = /\.(png|jpe?g|gif|webp|avif|ico|icns|pdf|woff2?|[ot]tf|mp[34]|wav|webm|mov|zip|gz|jar|lockb)$/i;
const MOST_GENERATED_CHARACTERS = 40_000;
const MOST_DISGUISED_FILES = 50;

function patchDigest({ patch, binary, oldOid, oid }: FileDiff): string {
  const text = patch.replace(/\nindex \w+\.\.\w+/, "").replace(/\n@@ -\S+ \+\S+ @@/g, "\n@@");
  // Where the patch does not spell out the bytes, the objects have to.
  const exact = binary || text.includes("\uFFFD") ? oldOid + oid : "";
  return Bun.CryptoHasher.hash("sha256", text + exact, "hex").slice(0, 32);
}

/** One NUL byte in a comment makes git call a program binary, which must not hide it from the judges. */
async function showIfText(clone: Clone, from: string, to: string, file: FileDiff): Promise<FileDiff> {
  const patch = await patchText(clone, from, to, ["--text", "--", file.oldPath, file.path]).catch(() => undefined);
  const oddities = patch?.match(/[\0\uFFFD]/g)?.length ?? 0;
  return patch && oddities < patch.length / 20 ? { ...file, patch: patch.replaceAll("\0", "␀"), binary: false } : file;
}

function whyUnread({ binary, status, path, patch }: FileDiff): string | undefined {
  if (binary && status !== "deleted") return "binary";
  return patch.length > MOST_GENERATED_CHARACTERS && GENERATED.test(path) ? "generated, and large" : undefined;
}

export async function readChange(clone: Clone, from: string, to: string): Promise<Change> {
  const files = await readDiff(clone, from, to);
  const disguised = files.filter(({ binary, path }) => binary && !ASSET.test(path)).slice(0, MOST_DISGUISED_FILES);
  for (const file of disguised) Object.assign(file, await showIfText(clone, from, to, file));
  const unread = files.flatMap((file) => {
    const reason = whyUnread(file);
    return reason ? [{ path: file.path, reason }] : [];
  });
  return { files, unread, digests: Object.fromEntries(files.map((file) => [file.path, patchDigest(file)])) };
}

export function changeDigest(change: Change): string {
  return digest(change.digests);
}
