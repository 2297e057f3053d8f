import type { SandboxRule } from "./rules.ts";

// The denied services would each read a secret, or start a program outside the sandbox, on the caller's behalf.
const BASE = `(version 1)
(allow default)
(deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|dtracehelper|stdout|stderr|fd/[0-9]+)$"))
(deny process-info* signal)
(allow process-info* signal (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(deny appleevent-send lsopen job-creation)
(deny mach-lookup (global-name "com.apple.SecurityServer" "com.apple.securityd.xpc" "com.apple.pasteboard.1"))`;

// macOS has no signal for a parent's death, so a shell watches for it.
const DIE_WITH_PARENT = `(while kill -0 $$; do kill -0 $PPID || { kill -KILL -$$ || kill -KILL $$; }; sleep 1; done) \
</dev/null >/dev/null 2>&1 3>&- & exec "$@"`;

function clauses({ path, access }: SandboxRule): string[] {
  const quoted = JSON.stringify(path);
  const see = access === "hidden" ? "deny" : "allow";
  return [
    // Metadata stays readable, or no path below a hidden folder could be resolved.
    `(${see} file-read-data file-read-xattr (subpath ${quoted}))`,
    `(${see} network-outbound (remote unix-socket (subpath ${quoted})))`,
    `(${access === "writable" ? "allow" : "deny"} file-write* (subpath ${quoted}))`,
    `(deny file-write-unlink (literal ${quoted}))`,
  ];
}

/** In a profile, the last rule that matches wins. */
export function seatbeltProfile(rules: SandboxRule[]): string {
  return [BASE, ...rules.flatMap(clauses)].join("\n");
}

export const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

export function seatbeltCommand(rules: SandboxRule[]): string[] {
  return ["/bin/sh", "-c", DIE_WITH_PARENT, "drover-sandbox", SANDBOX_EXEC, "-p", seatbeltProfile(rules)];
}
