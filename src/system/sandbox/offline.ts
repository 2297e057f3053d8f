import { confine, type PathRules } from "./sandbox.ts";
import { SANDBOX_EXEC } from "./seatbelt.ts";

// Seatbelt cannot tell the sandbox's own servers on loopback from the machine's.
const ONLY_LOOPBACK = `(deny network-outbound (remote ip "*:*"))
(allow network-outbound (remote ip "localhost:*"))`;

/** As `confine`, without the network. The servers that it starts itself can be reached. */
export function confineOffline(argv: string[], policy: PathRules): string[] {
  const confined = confine(argv, policy);
  if (process.platform !== "darwin") return confined.toSpliced(1, 0, "--unshare-net");
  const profile = confined.indexOf(SANDBOX_EXEC) + 2;
  return confined.with(profile, `${confined[profile]}\n${ONLY_LOOPBACK}`);
}
