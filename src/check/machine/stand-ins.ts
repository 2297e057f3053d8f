// What the user has installed stays usable, but can't lead a check to their working folder, or be changed by one.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Env } from "../../system/exec.ts";
import { physical, readText, writeText } from "../../system/files.ts";
import { isInside } from "../../system/paths.ts";
import { shellWord } from "../../system/text.ts";
import { listed, startOf, userPath } from "../../system/user-paths.ts";
import { inCheckout } from "./folders.ts";
import { isolateJvmInstalls } from "./jvm-installs.ts";
import { isEnvironment, knownSites, leadsInto, sitesIn, userSites } from "./python-sites.ts";
import { forgetUndatedBuilds } from "./stale-builds.ts";

const SYSTEM_FOLDER = /^\/(usr\/)?s?bin\/?$|^\/nix\//;

interface Route {
  folders: string[];
  checkout: string;
}

function writeForwarder(path: string, ...command: string[]): void {
  writeText(path, `#!/bin/sh\nexec ${command.map(shellWord).join(" ")} "$@"\n`, 0o755);
}

function redirectModule({ folders, checkout }: Route): string {
  const code = readFileSync(join(import.meta.dir, "redirect.py"), "utf8");
  return `FOLDERS = ${JSON.stringify(folders)}\nCHECKOUT = ${JSON.stringify(checkout)}\n${code}`;
}

/** "python3.12": the folder in `lib` that is this interpreter's. */
function libraryOf(python: string): string {
  const real = physical(python);
  const versioned = /^(python|pypy)\d\.\d+t?$/;
  const own = sitesIn(dirname(dirname(python))).map((site) => basename(dirname(site)));
  return [basename(real), ...own].find((name) => versioned.test(name)) ?? "python3";
}

/** The sites that an interpreter imports from, in its order. */
function sitesOf(python: string, env: Env): string[] {
  const prefix = dirname(dirname(python));
  const library = libraryOf(python);
  const settings = readText(join(prefix, "pyvenv.cfg"));
  const own = settings === undefined ? [] : sitesIn(prefix);
  if (settings !== undefined && !/^include-system-site-packages *= *true/im.test(settings)) return own;
  const base = dirname(dirname(physical(python)));
  const shared = [...userSites(env), ...(base === "/usr" ? sitesIn("/usr/local") : []), ...sitesIn(base)];
  const marks = [`/${library}/`, "/python3/", `/Python/${library.replace("python", "")}/`];
  return [...own, ...shared.filter((site) => marks.some((mark) => site.includes(mark)))];
}

/** The scripts in `bin` that start with this interpreter, by their first line or through pip's shell preamble. */
function scriptsOf(python: string, bin: string): string[] {
  return listed(bin).filter((name) => {
    const start = /^#!(?:\/bin\/sh\n'''exec' ["']?)?(\/[^\n"']*)\/(?:python|pypy)[\d.]*\b/.exec(
      startOf(join(bin, name)),
    );
    return start?.[1] !== undefined && physical(start[1]) === physical(dirname(python));
  });
}

/** An empty virtualenv that sees the packages of the user's Python, and takes what a check installs. */
function buildVirtualenv(folder: string, python: string, env: Env, route: Route): void {
  const [real, library] = [physical(python), libraryOf(python)];
  const settings = readText(join(dirname(dirname(python)), "pyvenv.cfg"));
  const home = /^home *= *(.*)/m.exec(settings ?? "")?.[1] ?? dirname(real);
  writeText(join(folder, "pyvenv.cfg"), `home = ${home}\ninclude-system-site-packages = false\n`);
  const site = join(folder, "lib", library, "site-packages");
  const additions = sitesOf(python, env).map((path) => `site.addsitedir(${JSON.stringify(path)})\n`);
  // Named to be read last, so that what a check installs here comes first. Python reads it twice, but imports once.
  writeText(join(site, "~drover.pth"), "import _drover_packages\n");
  writeText(join(site, "_drover_packages.py"), `import site\n${additions.join("")}${redirectModule(route)}`);
  const bin = join(folder, "bin");
  mkdirSync(bin);
  for (const name of new Set(["python", "python3", library])) symlinkSync(real, join(bin, name));
  const others = isEnvironment(dirname(python)) ? [] : ["/usr/local/bin", userPath(env, ".local/bin")];
  for (const source of [dirname(python), ...others])
    for (const name of scriptsOf(python, source))
      writeForwarder(join(bin, name), join(bin, "python"), join(source, name));
}

/** For builds that look in `$CONDA_PREFIX`. Entry by entry, so that nothing new lands in the user's folders. */
function linkLibraries(folder: string, prefix: string): void {
  for (const part of ["lib", "include"]) {
    mkdirSync(join(folder, part), { recursive: true });
    for (const name of listed(join(prefix, part)).filter((one) => !/^(python|pypy|site$)/.test(one)))
      symlinkSync(join(prefix, part, name), join(folder, part, name));
  }
}

/** The interpreter behind `python3` in the user's own folder, where a version manager's shim may be choosing it. */
function usersPython(env: Env, cwd: string | undefined): { python: string; bin: string } | undefined {
  const program = Bun.which("python3", { PATH: env.PATH ?? "" });
  if (!program || isEnvironment(dirname(program))) return undefined;
  const question = [program, "-I", "-S", "-c", "import sys; print(sys.executable)"];
  const python = Bun.spawnSync(question, { cwd, env, timeout: 10_000 }).stdout.toString().trim();
  return python ? { python, bin: dirname(program) } : undefined;
}

function pythonStandIns(folder: string, env: Env, route: Route, throwaway: boolean): Env {
  const path = (env.PATH ?? "").split(":");
  const active = [env.VIRTUAL_ENV, env.CONDA_PREFIX].flatMap((prefix) => (prefix ? [join(prefix, "bin")] : []));
  const bins = [...new Set([...path, ...active])].filter((bin) => !isInside(bin, route.checkout) && isEnvironment(bin));
  const pythons = bins.map((bin) => ({ python: join(bin, "python"), bin }));
  const leaking = knownSites(env).filter((site) => leadsInto(site, route.folders));
  const plain = leaking.length > 0 ? usersPython(env, route.folders.findLast(existsSync)) : undefined;
  if (plain && sitesOf(plain.python, env).some((site) => leaking.includes(site))) pythons.push(plain);

  const changes: Env = {};
  for (const [number, { python, bin }] of pythons.entries()) {
    const [prefix, standIn] = [dirname(bin), join(folder, `python-${number}`)];
    buildVirtualenv(standIn, python, env, route);
    if (path.includes(bin)) path.splice(path.indexOf(bin), 0, join(standIn, "bin"));
    changes.PATH = path.join(":");
    const names = ["VIRTUAL_ENV", "CONDA_PREFIX"].filter((name) => env[name] && join(env[name], "bin") === bin);
    // CI's machine has no active environment, and there Poetry makes its own.
    for (const name of names) changes[name] = throwaway ? undefined : standIn;
    if (names.includes("CONDA_PREFIX") && !throwaway) linkLibraries(standIn, prefix);
    if (isInside(env.UV_PYTHON ?? "", prefix)) changes.UV_PYTHON = join(standIn, "bin/python");
  }
  if (leaking.length === 0) return changes;
  // For a Python that is not found through the PATH: a pipx tool's, or `conda run`'s.
  writeText(join(folder, "startup/sitecustomize.py"), redirectModule(route));
  return { ...changes, PYTHONPATH: [join(folder, "startup"), env.PYTHONPATH].filter(Boolean).join(":") };
}

/** `npm link` and its like put links to the working folder's programs on the PATH. Returns the new PATH. */
function linkStandIns(folder: string, path: string, { folders, checkout }: Route): string {
  const entries = path.split(":").flatMap((bin, number) => {
    const isUsers =
      bin.startsWith("/") && !SYSTEM_FOLDER.test(bin) && !isInside(bin, checkout) && listed(bin).length > 0;
    const links = isUsers ? readdirSync(bin, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink()) : [];
    const standIn = join(folder, `links-${number}`);
    for (const { name } of links) {
      const target = inCheckout(join(bin, name), folders, checkout);
      if (target) writeForwarder(join(standIn, name), target);
    }
    return existsSync(standIn) ? [standIn, bin] : [bin];
  });
  return entries.join(":");
}

/** Builds one job's stand-ins in its empty scratch folder, and returns what they change in `env`. */
export function prepareStandIns(
  place: { scratchDir: string; worktree: string },
  env: Env,
  workingFolders: string[],
  throwaway: boolean,
): Env {
  const folder = join(place.scratchDir, "stand-ins");
  const route = { folders: workingFolders, checkout: place.worktree };
  // A throwaway home may come with another cache.
  if (!throwaway) forgetUndatedBuilds(env);
  const changes = { ...pythonStandIns(folder, env, route, throwaway), ...isolateJvmInstalls(place, env, throwaway) };
  return { ...changes, PATH: linkStandIns(folder, changes.PATH ?? env.PATH ?? "", route) };
}
