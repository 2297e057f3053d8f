/** A repository on another machine. */
export interface NetworkUrl {
  scheme: "http" | "https" | "ssh" | "git";
  user: string;
  hostname: string;
  /** Empty for the scheme's usual port. */
  port: string;
  /** The path's parts, without a final `.git`. */
  segments: string[];
}

const SCHEMES: Record<string, NetworkUrl["scheme"]> = {
  "http:": "http",
  "https:": "https",
  "git:": "git",
  "ssh:": "ssh",
  "git+ssh:": "ssh",
  "ssh+git:": "ssh",
};

/** Git reads `[user@]host:path` as ssh when no slash comes before the colon. `helper::address` is something else. */
const SCP_STYLE = /^((?:[^/:]*@)?(?:\[[^\]/]+\]|[^/:]+)):(?!\/\/|:)/;

/** Drops the login from a URL. An ssh user stays: it is no secret, and the URL needs it. */
export function withoutCredentials(url: string): string {
  if (url.startsWith("file://")) return url;
  // A password with an unescaped slash breaks the URL or leaves it an empty port, and must still not be shown.
  const isWhole = URL.canParse(url) && !/^[\w+]+:\/\/[^/:@]*:[/?#\\]/.test(url);
  if (/^[\w+]*ssh[\w+]*:\/\//.test(url))
    return url.replace(isWhole ? /(:\/\/[^/:@]*):[^/]*@/ : /(:\/\/[^/:@]*):.*@/, "$1@");
  return url.replace(isWhole ? /:\/\/[^/]*@/ : /:\/\/.*@/, "://");
}

export function parseNetworkUrl(text: string): NetworkUrl | undefined {
  const url = URL.parse(text.replace(SCP_STYLE, "ssh://$1/"));
  const scheme = url && SCHEMES[url.protocol];
  if (!scheme || !url.hostname) return undefined;
  const segments = url.pathname.replace(/\.git\/*$/i, "").split("/");
  return { scheme, user: url.username, hostname: url.hostname, port: url.port, segments: segments.filter(Boolean) };
}

export function isSshUrl(text: string): boolean {
  return parseNetworkUrl(text)?.scheme === "ssh";
}

/** The path that a remote on this machine names; it may be relative. */
export function parseLocalPath(text: string): string | undefined {
  if (text.startsWith("file://")) {
    // As git reads it: `#` and `?` belong to the path, and an escape may stand for any byte but zero.
    const decoded = (escapes: string): string => Buffer.from(escapes.replaceAll("%", ""), "hex").toString();
    return text.replace(/^file:\/\/[^/]*\/?/, "/").replace(/(?:%(?!00)[\da-f]{2})+/gi, decoded);
  }
  return /^[^/]*:/.test(text) ? undefined : text;
}
