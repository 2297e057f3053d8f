// Keeps the user's secrets out of an install that goes to the sandbox.
import { basename } from "node:path";
import { withheld, withheldFrom, withheldValues } from "../../config/withheld.ts";
import { readText } from "../../system/files.ts";
import { globalNpmrc, isFile, REGISTRY_SETTINGS, userPath } from "../../system/user-paths.ts";

/** Enough to find a secret by, and not to learn it. The service, which copies an install, may never have had it. */
export interface SecretTrace {
  start: string;
  length: number;
  hash: string;
  /** It is known to be a credential, so no package holds it on purpose. */
  certain: boolean;
}

const START_BYTES = 3;
/** A shorter one, such as a weak password, may be a word of some package's source. */
const UNMISTAKABLE_BYTES = 16;
const SETTINGS_NAMES = new Set([...REGISTRY_SETTINGS.map((path) => basename(path)), "npmrc"]);
const BLANK = Buffer.from("redacted");

function hashOf(bytes: Uint8Array): string {
  return Bun.CryptoHasher.hash("sha256", bytes, "base64");
}

function inRegistrySettings(): string[] {
  const files = [...REGISTRY_SETTINGS.map((path) => userPath(process.env, path)), globalNpmrc(process.env) ?? ""];
  const text = files.filter(isFile).map(readText).join("\n");
  // What .netrc, Maven and Bundler write is no assignment yet.
  const assignments = text
    .replace(/\bpassword[\s>]+"?|^BUNDLE_\w*__\w*: *"?([^\s:"]*:)?/gm, "password=")
    .replace(/[<"]/g, " ");
  return withheldFrom({ text: `${text}\n${assignments}` }).flatMap(({ value, certain }) => (certain ? value : []));
}

/** Of all that an install could have been given in this process. */
export function traceSecrets(): SecretTrace[] {
  const certain = new Set([...inRegistrySettings(), ...withheld().flatMap((one) => (one.certain ? one.value : []))]);
  const traces = [...new Set([...certain, ...withheldValues()])].map((value) => {
    const bytes = Buffer.from(value);
    const start = bytes.toString("latin1", 0, START_BYTES);
    return { start, length: bytes.length, hash: hashOf(bytes), certain: certain.has(value) };
  });
  // A secret inside another goes first, and takes the other with it.
  return traces.sort((a, b) => a.length - b.length);
}

export function isText(content: Buffer): boolean {
  return !content.includes(0);
}

/** The file with each secret blanked. Nothing if one of them cannot be taken out without changing what it may do. */
export function blankSecrets(path: string, original: Buffer, traces: SecretTrace[]): Buffer | undefined {
  let content = original;
  for (const { start, length, hash, certain } of traces) {
    for (let at = content.indexOf(start, 0, "latin1"); at >= 0; at = content.indexOf(start, at + 1, "latin1")) {
      if (hashOf(content.subarray(at, at + length)) !== hash) continue;
      const isInAddress = content.toString("latin1", at + length, at + length + 1) === "@";
      const isLogin = length >= UNMISTAKABLE_BYTES || isInAddress || SETTINGS_NAMES.has(basename(path));
      if (!certain || !isLogin || !isText(content)) return undefined;
      content = Buffer.concat([content.subarray(0, at), BLANK, content.subarray(at + length)]);
    }
  }
  return content;
}
