import { DroverError, messageOf } from "../errors.ts";
import { apparmorRemedy } from "./apparmor.ts";
import { bubblewrapFlags, ISOLATION } from "./bubblewrap.ts";
import { layoutFor, type PathRules, type SandboxLayout } from "./rules.ts";
import { SANDBOX_EXEC, seatbeltCommand, seatbeltProfile } from "./seatbelt.ts";

export { confinedEnvironment } from "./environment.ts";
export type { PathRules };

const onMac: boolean = process.platform === "darwin";
const NOT_INSTALLED = 'There is no sandbox. Install bubblewrap, for example with "sudo apt install bubblewrap".';

/**
 * Wraps `argv` so that it runs in the OS sandbox, with the network open. On Linux it has its own process ids:
 * one that it reports means another process out here, and must never be signalled.
 */
export function confine(argv: string[], policy: PathRules): string[] {
  const layout = layoutFor(
    policy,
    argv.slice(0, 1).filter((program) => program.startsWith("/")),
  );
  if (onMac) return [...seatbeltCommand(layout), ...argv];
  // Found on drover's PATH: the child's may lead into the checkout.
  const bwrap = Bun.which("bwrap");
  if (!bwrap) throw new DroverError(NOT_INSTALLED);
  return [bwrap, ...bubblewrapFlags(layout), "--", ...argv];
}

/** Has every kind of rule, so that a macOS which knows one of them no longer is found out here. */
const PROBE: SandboxLayout = {
  rules: [{ path: "/Users", access: "hidden" }],
  links: [{ path: "/Users/a", target: "b" }],
};

function failureOf(argv: string[]): string | undefined {
  try {
    const { success, stderr, exitCode } = Bun.spawnSync([...argv, "/bin/sh", "-c", ":"], { cwd: "/", timeout: 10_000 });
    return success ? undefined : stderr.toString().trim() || `exit code ${exitCode}`;
  } catch (error) {
    return messageOf(error);
  }
}

function probe(): string | undefined {
  if (onMac) {
    const failure = failureOf([SANDBOX_EXEC, "-p", seatbeltProfile(PROBE)]);
    return failure && `sandbox-exec does not work here (${failure}). Run drover outside any other sandbox.`;
  }
  const bwrap = Bun.which("bwrap");
  if (!bwrap) return NOT_INSTALLED;
  const failure = failureOf([bwrap, ...ISOLATION]);
  if (!failure) return undefined;
  const remedy =
    apparmorRemedy(failure, bwrap) ??
    "Allow it to create user namespaces: in a container, with a seccomp profile that permits them.";
  return `bubblewrap is installed but cannot make a sandbox (${failure}). ${remedy}`;
}

let works = false;

/** Why `confine` would not work on this machine, and what to do about it. */
export function sandboxProblem(): string | undefined {
  const problem = works ? undefined : probe();
  works = !problem;
  return problem;
}
