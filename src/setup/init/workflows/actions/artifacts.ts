import { dirname, join } from "node:path";
import { quoted } from "../../../../scripts/shell/commands.ts";
import { placeholder, type ShellTask } from "../../../../scripts/shell-task.ts";
import type { DraftJob } from "../../draft.ts";
import { WORKTREE } from "../scope.ts";
import { inputLines } from "./action.ts";

export interface Artifact {
  name: string;
  /** Its own folder under the one that all jobs share. */
  folder: string;
  job: DraftJob;
  upload: ShellTask;
  usedBy: DraftJob[];
}

/** One word of shell text in which placeholders, `~` and wildcards still work. */
function pathWord(path: string): string {
  return path
    .replace(/^~(?=\/|$)/, placeholder("home"))
    .split(/(\$\{\{ \S+ \}\}|\*+|\?)/)
    .map((part, at) => (at % 2 === 0 ? part && quoted(part) : part.startsWith("$") ? `"${part}"` : part))
    .join("");
}

export function folderFor(name: string, count: number): string {
  return `${placeholder("shared")}/${count + 1}-${name.replace(/[^\w.-]+/g, "-")}`;
}

function commonFolder([first = ".", ...rest]: string[]): string {
  const holdsAll = first === dirname(first) || rest.every((path) => `${path}/`.startsWith(`${first}/`));
  return holdsAll ? first : commonFolder([dirname(first), ...rest]);
}

/** Copies as upload-artifact does: below the paths' common folder, or below the last folder before a wildcard. */
export function uploadScript(written: string, folder: string): string {
  const all = inputLines(written).map((path) => path.replace(`${WORKTREE}/`, "").replace(/\/\*\*(\/\*)?$/, ""));
  const paths = all.filter((path) => !path.startsWith("!")).map((path) => join(path, ".").replace(/(?<=.)\/$/, ""));
  const [only = "."] = paths;
  const target = pathWord(folder);
  if (all.length === 1 && !/[*?]/.test(only)) {
    const source = pathWord(only);
    return `mkdir -p ${target}\nif [ -d ${source} ]; then cp -R ${source}/. ${target}; elif [ -e ${source} ]; then cp ${source} ${target}; fi`;
  }
  const root = commonFolder(
    paths.map((path) => (/[*?]/.test(path) || paths.length === 1 ? dirname(path.replace(/[*?].*/, "x")) : path)),
  );
  const below = (path: string): string => (root === "." ? path : path.slice(root.length + 1) || ".");
  const listings = paths
    .map(below)
    .map((path) =>
      path.includes("**") ? `find . -path ${quoted(`./${path.replace(/\*\*\/?/g, "*")}`)}` : `ls -d ${pathWord(path)}`,
    );
  const excluded = all
    .filter((path) => path.startsWith("!"))
    .map((path) => ` --exclude=${quoted(below(join(path.slice(1))))}`);
  return `mkdir -p ${target}\ncd ${pathWord(root)} || exit 0\n{ ${listings.join("; ")}; } | tar -cf -${excluded.join("")} -T - | tar -xf - -C ${target}`;
}

/** The artifacts that a download asks for, and the script that fetches them. */
export function download(given: Record<string, string>, available: Artifact[]): { found: Artifact[]; script: string } {
  const pattern = new Bun.Glob(given.pattern ?? "*");
  const found = available.filter(({ name }) => (given.name ? name === given.name : pattern.match(name)));
  const merges = given.name || given["merge-multiple"] === "true";
  const lines = found.map(({ name, folder }) => {
    const target = pathWord(join(given.path || ".", merges ? "." : name));
    return `mkdir -p ${target}\ncp -R ${pathWord(folder)}/. ${target}`;
  });
  return { found, script: lines.join("\n") };
}
