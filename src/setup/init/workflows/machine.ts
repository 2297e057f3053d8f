import { tmpdir } from "node:os";

export type Platform = "linux" | "darwin";

/** What the choice among a workflow's alternatives depends on. */
export interface LocalMachine {
  /** As Node names it: `x64` or `arm64`. */
  arch: string;
  /** By tool: `node`, `python`, `go`, `ruby`, `rust`, `java`, `gcc`, `clang` and so on. */
  versions: Record<string, string>;
  /** The toolchains and targets that rustup has installed. */
  rustup: string[];
  /** Whether a program is on the PATH. */
  has(program: string): boolean;
}

const VERSION_COMMANDS: Record<string, string[]> = {
  node: ["node", "--version"],
  python: ["python3", "--version"],
  go: ["go", "version"],
  ruby: ["ruby", "--version"],
  rust: ["rustc", "--version"],
  java: ["java", "--version"],
  bun: ["bun", "--version"],
  deno: ["deno", "--version"],
  php: ["php", "--version"],
  gcc: ["gcc", "-dumpversion"],
  clang: ["clang", "-dumpversion"],
};

async function outputOf(argv: string[]): Promise<string> {
  if (!Bun.which(argv[0] ?? "")) return "";
  // Outside the repository, whose pins could make a version manager download a toolchain.
  const child = Bun.spawn(argv, { cwd: tmpdir(), stdin: "ignore", stderr: "ignore", timeout: 5_000 });
  return child.stdout.text();
}

export async function inspectMachine(): Promise<LocalMachine> {
  const versions = Object.entries(VERSION_COMMANDS).map(async ([tool, argv]) => {
    const version = /\d+(\.\d+)*/.exec(await outputOf(argv))?.[0];
    return version ? [[tool, version]] : [];
  });
  const rustup = [outputOf(["rustup", "toolchain", "list"]), outputOf(["rustup", "target", "list", "--installed"])];
  return {
    arch: process.arch,
    versions: Object.fromEntries((await Promise.all(versions)).flat()),
    rustup: (await Promise.all(rustup)).flatMap((text) => text.match(/^\S+/gm) ?? []),
    has: (program) => Bun.which(program) !== null,
  };
}

export function containerEngine(machine: LocalMachine): string | undefined {
  return ["docker", "podman"].find((program) => machine.has(program));
}
