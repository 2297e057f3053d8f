import { foldersAbove } from "../paths.ts";
import type { SandboxLayout, SandboxRule } from "./rules.ts";

// The denied services would each read a secret, or start a program outside the sandbox, on the caller's behalf.
const BASE = `(version 1)
(allow default)
(deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|dtracehelper|stdout|stderr|fd/[0-9]+)$"))
(deny process-info* signal)
(allow process-info* signal (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(deny appleevent-send lsopen job-creation)
(deny mach-lookup (global-name "com.apple.SecurityServer" "com.apple.securityd.xpc" "com.apple.pasteboard.1"))
(deny mach-lookup (global-name-prefix "com.apple.CoreSimulator."))`;

// macOS has no signal for a parent's death, so a shell watches for it.
const DIE_WITH_PARENT = `(while kill -0 $$; do kill -0 $PPID || { kill -KILL -$$ || kill -KILL $$; }; sleep 1; done) \
</dev/null >/dev/null 2>&1 3>&- & exec "$@"`;

const READ = "file-read-data file-read-xattr file-read-metadata file-test-existence";

function clauses({ path, access }: SandboxRule): string[] {
  const quoted = JSON.stringify(path);
  const see = access === "hidden" ? "deny" : "allow";
  // A hidden file has to look missing: Yarn, Maven and git give up on settings that they may not open.
  const error = access === "hidden" ? " (with errno ENOENT)" : "";
  return [
    `(${see} ${READ} (subpath ${quoted})${error})`,
    `(${see} network-outbound (remote unix-socket (subpath ${quoted})))`,
    `(${access === "writable" ? "allow" : "deny"} file-write* (subpath ${quoted}))`,
    `(deny file-write-unlink (literal ${quoted}))`,
  ];
}

/** The links and folders on the way to what is shown. Bun lists every folder above the one that it runs in. */
function onTheWay({ rules, links }: SandboxLayout): string[] {
  const shown = rules.filter(({ access }) => access !== "hidden");
  const folders = [...shown, ...links].flatMap(({ path }) => foldersAbove(path));
  const paths = new Set([...folders, ...links.map(({ path }) => path)]);
  return [...paths].map((path) => `(allow ${READ} (literal ${JSON.stringify(path)}))`);
}

/** In a profile, the last rule that matches wins. */
export function seatbeltProfile(layout: SandboxLayout): string {
  return [BASE, ...layout.rules.flatMap(clauses), ...onTheWay(layout)].join("\n");
}

export const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

export function seatbeltCommand(layout: SandboxLayout): string[] {
  return ["/bin/sh", "-c", DIE_WITH_PARENT, "drover-sandbox", SANDBOX_EXEC, "-p", seatbeltProfile(layout)];
}
