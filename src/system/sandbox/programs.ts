// Finds what programs in hidden folders need in order to run, and leaves out what only lies beside them.
import { existsSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { physical } from "../files.ts";
import { foldersAbove, isInside } from "../paths.ts";
import { entriesOf, startOf, statOf, userPath, words } from "../user-paths.ts";

/** The system's own lead into no home. Windows's, under WSL, are slow to list and would run outside the sandbox. */
const SKIPPED_ON_PATH = /^(?!\/)|^\/(usr\/)?s?bin\/?$|^\/mnt\/[a-z]\//;

/** A folder with one of these is a virtualenv, conda, Homebrew, a JDK, Go, Maven or .NET, and is needed whole. */
const MARKS = words("pyvenv.cfg conda-meta Cellar lib/jvm.cfg jre/lib pkg/tool bin/m2.conf host/fxr");

/** Of any other folder that a program was installed in, only these are. */
const PARTS = words("lib lib32 lib64 libexec include share");

/** These hold the files of many programs. */
const SHARED = [
  ...words(".local .local/share .local/state .config .cache Library Desktop Documents Downloads"),
  "Library/Application Support",
];

function isProgram(path: string): boolean {
  const stats = statOf(path);
  // On some drives every file is executable.
  return stats?.isFile() === true && (stats.mode & 0o111) !== 0 && !basename(path).startsWith(".");
}

const isRepository = (folder: string): boolean => existsSync(join(folder, ".git"));

export class ProgramSearch {
  /** To be shown. They may lead through links. */
  readonly needed: Set<string> = new Set();
  /** What lies in a needed folder of programs and is none. */
  readonly beside: string[] = [];
  readonly installations: string[] = [];
  private readonly followed = new Set<string>();
  private readonly shared: string[];

  /** `covered` are hidden for all that they hold. `isHidden` says whether a path has yet to be shown. */
  constructor(
    covered: string[],
    private readonly isHidden: (path: string) => boolean,
  ) {
    this.shared = [...covered, ...SHARED.map((usual) => physical(userPath(process.env, usual)))];
  }

  /** A variable may name the home, say, where a toolchain is expected. */
  isToolchain(path: string): boolean {
    return !this.isShared(physical(path));
  }

  addPath(path: string): void {
    for (const folder of new Set(path.split(":"))) if (!SKIPPED_ON_PATH.test(folder)) this.addFolder(folder);
  }

  /** Adds a program with its installation and its interpreter. */
  addProgram(path: string): void {
    this.needed.add(path);
    const real = physical(path);
    if (!this.isNew(real)) return;
    const modules = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
    if (modules) this.needed.add(modules);
    else if (this.isHidden(dirname(real))) this.addInstallationOf(dirname(real));
    const interpreter = /^#!\s*(\/\S+)/.exec(startOf(real))?.[1];
    if (interpreter && isProgram(interpreter)) this.addProgram(interpreter);
  }

  /** Whether a folder is, or holds, one with more in it than a toolchain. */
  private isShared(folder: string): boolean {
    return this.shared.some((other) => isInside(other, folder));
  }

  private isNew(path: string): boolean {
    return this.followed.size < this.followed.add(path).size;
  }

  private addFolder(folder: string): void {
    if (!statOf(folder)?.isDirectory()) return;
    const real = physical(folder);
    const entries = entriesOf(real);
    if (!this.isHidden(real) || this.addInstallationOf(real)) {
      this.needed.add(folder);
      const links = entries.filter((entry) => entry.isSymbolicLink());
      const targets = new Set(links.map(({ name }) => resolve(real, readlinkSync(join(real, name)))));
      for (const target of targets) if (this.isHidden(target) && isProgram(target)) this.addProgram(target);
      return;
    }
    const programs = entries.filter(({ name }) => isProgram(join(real, name)));
    for (const { name } of programs) this.addProgram(join(folder, name));
    const others = entries.filter((entry) => !entry.isSymbolicLink() && !programs.includes(entry));
    // Each path costs a mount, so the folder stands for its programs where that takes fewer.
    if (others.length > programs.length || this.isShared(real) || isRepository(real)) return;
    this.needed.add(folder);
    this.beside.push(...others.map(({ name }) => join(real, name)));
  }

  /** For a folder that holds programs. Returns whether the whole installation is needed. */
  private addInstallationOf(folder: string): boolean {
    const prefix = /^(s|conda)?bin$/.test(basename(folder)) ? dirname(folder) : folder;
    if (!this.isNew(prefix)) return this.installations.includes(prefix);
    if (this.isShared(prefix) || isRepository(prefix)) return false;
    if (MARKS.some((mark) => existsSync(join(prefix, mark)))) {
      this.needed.add(prefix);
      this.installations.push(prefix);
      if (isProgram(join(prefix, "bin/python"))) this.addProgram(join(prefix, "bin/python"));
      return true;
    }
    // The home itself may be a repository of dotfiles.
    const home = physical(homedir());
    if (foldersAbove(prefix).some((above) => !isInside(home, above) && isRepository(above))) return false;
    const parts = PARTS.map((part) => join(prefix, part)).filter((part) => this.isToolchain(part));
    for (const part of parts) this.needed.add(part);
    return false;
  }
}
