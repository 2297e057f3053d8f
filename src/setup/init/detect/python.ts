import { basename, join } from "node:path";
import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { command, type ShellTask } from "../../../scripts/shell-task.ts";
import { commitsLockfile, type Found } from "./found.ts";

const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
const REQUIREMENTS = /^((dev|test)[-_])?requirements([-_](dev|tests?))?\.txt$/;

function withUv(files: RepoFiles, folder: string, from: string, hasTests: boolean): ShellTask[] {
  const lockfile = files.first(folder, "uv.lock");
  const declared = files.text(from) + files.text(lockfile);
  const sync = ["uv", "sync", ...(commitsLockfile(files, lockfile, from) ? ["--locked"] : [])];
  const extras = /^\[project\.optional-dependencies\]/m.test(declared) ? ["--all-extras"] : [];
  const run = (tool: string): string[] => [
    "uv",
    "run",
    ...(new RegExp(`["']${tool}\\b`).test(declared) ? [] : ["--with", tool]),
    tool,
  ];
  const usesRuff = /^\[tool\.ruff\b/m.test(declared) || files.first(folder, "ruff.toml", ".ruff.toml");
  // The user's own setting could name their virtualenv.
  const env = { UV_PROJECT_ENVIRONMENT: ".venv" };
  return [
    command("Install", [...sync, ...extras], folder, env),
    ...(usesRuff ? [command("Lint", [...run("ruff"), "check", "--no-fix"], folder, env)] : []),
    ...(hasTests ? [command("Tests", run("pytest"), folder, env)] : []),
  ];
}

function withPip(files: RepoFiles, folder: string): ShellTask[] {
  const project = files.text(join(folder, "pyproject.toml"));
  const legacy = files.text(join(folder, "setup.py")) + files.text(join(folder, "setup.cfg"));
  const lists = files.below(folder).filter((path) => REQUIREMENTS.test(path));
  const optional = /^\[project\.optional-dependencies\]([\s\S]*?)(?=^\[|$(?![\s\S]))/m.exec(project)?.[1] ?? "";
  const extra = /^(tests?|testing|dev)\s*=/m.exec(optional)?.[1];
  const isPackage = extra || /^dependencies\s*=\s*\[\s*["'#]/m.test(project) || legacy.includes("install_requires");
  const wanted = [...lists.flatMap((list) => ["-r", list]), ...(isPackage ? ["-e", extra ? `.[${extra}]` : "."] : [])];
  // Otherwise an editable install of the user's would have the tests import their files, not the commit's.
  const env: Record<string, string> = files.below(join(folder, "src")).length > 0 ? { PYTHONPATH: "src" } : {};
  const tests = command("Tests", ["python3", "-m", "pytest"], folder, env);
  return wanted.length > 0
    ? [command("Install", ["pip", "install", ...wanted, "pytest"], folder, env), tests]
    : [tests];
}

export function detectPython(files: RepoFiles, folder: string): Found | undefined {
  const test = files.below(folder).find((path) => TEST_FILE.test(path));
  const manifest = files.first(
    folder,
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pytest.ini",
    "tox.ini",
    "requirements.txt",
  );
  const isLoose = folder === "." && test && /^(tests?\/)?[^/]+$/.test(test);
  const from = manifest ?? (isLoose ? test : undefined);
  if (!from) return undefined;
  const usesUv =
    basename(from) === "pyproject.toml" && (files.first(folder, "uv.lock") || /^\[tool\.uv\b/m.test(files.text(from)));
  if (usesUv) return { from, tasks: withUv(files, folder, from, test !== undefined) };
  if (!test) return undefined;
  const usesPoetry = files.first(folder, "poetry.lock") || /^\[tool\.poetry\b/m.test(files.text(from));
  if (!usesPoetry) return { from, tasks: withPip(files, folder) };
  return {
    from,
    tasks: [command("Install", ["poetry", "install"], folder), command("Tests", ["poetry", "run", "pytest"], folder)],
  };
}
