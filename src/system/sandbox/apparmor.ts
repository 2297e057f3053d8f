import { realpathSync } from "node:fs";

/** What bubblewrap says when AppArmor denies it a user namespace, or the rights inside one. */
const DENIED = /(setting up uid map|Creating new namespace failed): Permission denied/;
const FILE = "/etc/apparmor.d/bwrap";

/** The form that Ubuntu 24.04's release notes give for a program that needs user namespaces. */
function profileFor(program: string): string[] {
  const attachment = /^[\w/.+-]+$/.test(program) ? program : JSON.stringify(program);
  return [
    "abi <abi/4.0>,",
    "include <tunables/global>",
    `profile bwrap ${attachment} flags=(unconfined) {`,
    "  userns,",
    "  include if exists <local/bwrap>",
    "}",
  ];
}

/** Nothing for another kind of failure. The commands are short lines that still work when they are indented. */
export function apparmorRemedy(failure: string, bwrap: string): string | undefined {
  if (!DENIED.test(failure)) return undefined;
  const quoted = profileFor(realpathSync(bwrap)).map((line) => `  '${line.replaceAll("'", "'\\''")}' \\`);
  return [
    "Ubuntu 24.04 and later allow it user namespaces only through an AppArmor profile. Run:",
    "printf '%s\\n' \\",
    ...quoted,
    `  | sudo tee ${FILE}`,
    `sudo apparmor_parser -r ${FILE}`,
  ].join("\n");
}
