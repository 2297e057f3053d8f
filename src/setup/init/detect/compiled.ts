import { join } from "node:path";
import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { MAKEFILES, Makefile } from "../../../scripts/shell/makefile.ts";
import { command, placeholder, type ShellTask } from "../../../scripts/shell-task.ts";
import { commitsLockfile, type Found } from "./found.ts";

const MAKE_TARGETS: Record<string, string[]> = { Lint: ["lint"], Tests: ["test", "tests"], Check: ["check"] };

export function detectCargo(files: RepoFiles, folder: string): Found | undefined {
  const from = files.first(folder, "Cargo.toml");
  if (!from) return undefined;
  const flags = [
    "--workspace",
    ...(commitsLockfile(files, files.first(folder, "Cargo.lock"), from) ? ["--locked"] : []),
  ];
  const tasks: ShellTask[] = [];
  // A project that never set these tools up is unlikely to pass them.
  if (files.first(folder, "rustfmt.toml", ".rustfmt.toml"))
    tasks.push(command("Format", ["cargo", "fmt", "--all", "--check"], folder));
  if (files.first(folder, "clippy.toml", ".clippy.toml") || /lints\.clippy/.test(files.text(from))) {
    tasks.push(command("Lint", ["cargo", "clippy", "--all-targets", ...flags], folder));
  }
  return { from, tasks: [...tasks, command("Tests", ["cargo", "test", ...flags], folder)] };
}

export function detectGo(files: RepoFiles, folder: string): Found | undefined {
  const from = files.first(folder, "go.mod");
  if (!from) return undefined;
  return {
    from,
    tasks: [command("Vet", ["go", "vet", "./..."], folder), command("Tests", ["go", "test", "./..."], folder)],
  };
}

export function detectCMake(files: RepoFiles, folder: string): Found | undefined {
  const from = files.first(folder, "CMakeLists.txt");
  if (!from || !/^[^\S\r\n]*project\s*\(/im.test(files.text(from))) return undefined;
  const lists = files.below(folder).filter((path) => /(^|\/)CMakeLists\.txt$/.test(path));
  const hasTests = lists.some((path) =>
    /enable_testing\s*\(|include\s*\(\s*CTest/i.test(files.text(join(folder, path))),
  );
  const build = `${placeholder("temp")}/build`;
  const tasks = [
    command("Configure", ["cmake", "-S", ".", "-B", build], folder),
    // Without a number, make would start every compiler at once.
    command("Build", ["cmake", "--build", build, "--parallel", "4"], folder),
    command("Tests", ["ctest", "--test-dir", build, "--output-on-failure", "--no-tests=error"], folder),
  ];
  return { from, tasks: hasTests ? tasks : tasks.slice(0, -1) };
}

/** `alone`: nothing else was found, so even a plain `make` is worth a check. */
export function detectMake(files: RepoFiles, alone: boolean): Found | undefined {
  const from = files.first(".", ...MAKEFILES);
  if (!from) return undefined;
  const makefile = new Makefile(files, from);
  const tasks = Object.entries(MAKE_TARGETS).flatMap(([name, targets]) => {
    const target = targets.find((one) => makefile.has(one));
    return target ? [command(name, ["make", target], ".")] : [];
  });
  const goal = makefile.defaultGoal;
  const builds =
    alone && tasks.length === 0 && goal && !/^(help|clean|install|run|serve|dev|start|watch|up)$/.test(goal);
  return { from, tasks: builds ? [command("Build", ["make", goal], ".")] : tasks };
}
