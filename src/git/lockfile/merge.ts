import { posix } from "node:path";
import { readLockfile } from "./lockfile.ts";
import { unmetInBun } from "./node.ts";

/** A line with those that are nested below it. */
interface Entry {
  /** With the blank lines before it. */
  line: string;
  children: Entry[];
  /** Its closing bracket. */
  end: string;
}

/** The lists that the ancestor and the two sides have at one place. */
type Lists = [ancestor: Entry[], ours: Entry[], theirs: Entry[]];

const NATURAL: Intl.Collator = new Intl.Collator("en", { numeric: true });

function depthOf(line: string): number {
  if (line === "---") return -3;
  // TOML nests by its headings.
  if (line.startsWith("[")) return /^\[+package\./.test(line) ? -1 : -2;
  return line.length - line.trimStart().length;
}

function outline(text: string): Entry[] {
  const root: Entry = { line: "", children: [], end: "" };
  const open: { entry: Entry; depth: number }[] = [];
  for (const [whole, line = ""] of text.matchAll(/\n*([^\n]+)\n/gy)) {
    const depth = depthOf(line);
    let closed: Entry | undefined;
    while ((open.at(-1)?.depth ?? -Infinity) >= depth) closed = open.pop()?.entry;
    if (closed && /^\s*[\]}],?$/.test(line)) {
      closed.end = whole;
      continue;
    }
    const entry: Entry = { line: whole, children: [], end: "" };
    (open.at(-1)?.entry ?? root).children.push(entry);
    open.push({ entry, depth });
  }
  return root.children;
}

function textOf({ line, children, end }: Entry): string {
  return line + children.map(textOf).join("") + end;
}

function fieldOf(entry: Entry | undefined, name: string): string | undefined {
  return entry?.children.find((child) => nameOf(child) === name)?.line.trim();
}

function nameOf(entry: Entry): string {
  const line = entry.line.trim();
  if (line === "[[package]]") return fieldOf(entry, "name") ?? line;
  const [, quoted, bare] = /^(?:["']([^"']*)["']:|([\w@/]\S*?):?(?: |$))/.exec(line) ?? [];
  return quoted ?? bare ?? line;
}

/** Entries are matched by name, and where any side has several of one name, also by version. */
function byKey(lists: Lists): Map<string, Entry>[] {
  const shared = new Set(
    lists.flatMap((list) => [...Map.groupBy(list, nameOf)].filter(([, all]) => all.length > 1).map(([name]) => name)),
  );
  return lists.map((list) => {
    const [keyed, seen] = [new Map<string, Entry>(), new Map<string, number>()];
    for (const entry of list) {
      let key = nameOf(entry);
      if (shared.has(key)) key += ` ${entry.line.trim()} ${fieldOf(entry, "version") ?? entry.children[0]?.line}`;
      const earlier = seen.get(key) ?? 0;
      seen.set(key, earlier + 1);
      keyed.set(earlier > 0 ? `${key}+${earlier}` : key, entry);
    }
    return keyed;
  });
}

/** Some formats have the version in an entry's first line, and some in a field. */
function versionOf(entry: Entry): string {
  // In a list of packages, "version" is the name of one.
  const isList = /^(specs|packages|checksums|\w*dependencies)$/i.test(nameOf(entry));
  return `${entry.line.trim()} ${isList ? "" : (fieldOf(entry, "version") ?? "")}`;
}

function mergeEntry(ancestor?: Entry, ours?: Entry, theirs?: Entry): Entry | undefined {
  const [was, own, other] = [ancestor, ours, theirs].map((entry) => entry && textOf(entry).trim());
  if (own === was || own === other) return theirs;
  if (other === was) return ours;
  // The package manager drops it if nothing needs it.
  if (!ours || !theirs) return ours ?? theirs;
  const [old, one, two] = [ancestor && versionOf(ancestor), versionOf(ours), versionOf(theirs)];
  // At the top of npm's file, the version is the project's own.
  if (one === two || nameOf(theirs) === "{")
    return { ...theirs, children: mergeLists([ancestor?.children ?? [], ours.children, theirs.children]) };
  // The fields of two versions are never mixed.
  if (one === old || two === old) return one === old ? theirs : ours;
  return NATURAL.compare(one, two) > 0 ? ours : theirs;
}

/** Keeps each side's order, and sorts what both add at one place. */
function interleave(ours: string[], theirs: string[]): string[] {
  const [inOurs, inTheirs] = [new Set(ours), new Set(theirs)];
  const order: string[] = [];
  let next = 0;
  for (const key of theirs) {
    for (let own = ours[next]; own !== undefined; own = ours[++next]) {
      if (!inOurs.has(key) && (inTheirs.has(own) || own > key)) break;
      if (!inTheirs.has(own)) order.push(own);
      if (own !== key) continue;
      next++;
      break;
    }
    order.push(key);
  }
  return [...order, ...ours.slice(next).filter((key) => !inTheirs.has(key))];
}

function mergeLists(lists: Lists): Entry[] {
  const [ancestor, ours = new Map(), theirs = new Map()] = byKey(lists);
  return interleave([...ours.keys()], [...theirs.keys()]).flatMap(
    (key) => mergeEntry(ancestor?.get(key), ours.get(key), theirs.get(key)) ?? [],
  );
}

/** Yarn heads an entry with all the ranges that it serves, so a new range would look like another entry. */
function onePerRange(entry: Entry): Entry[] {
  if (!/^\n*(?=[^#\n]+@).*:\n$/.test(entry.line)) return [entry];
  const ranges = entry.line.trim().slice(0, -1).replaceAll('"', "").split(", ");
  return ranges.map((range) => ({ ...entry, line: `\n"${range}":\n` }));
}

/** Bun alone installs what its lockfile says without a look at the ranges. */
function canBeMended(path: string, merged: string, sides: string[]): boolean {
  if (![merged, ...sides].every((text) => readLockfile(path, text))) return false;
  if (posix.basename(path) !== "bun.lock") return true;
  try {
    return unmetInBun(merged).isSubsetOf(new Set(sides.flatMap((side) => [...unmetInBun(side)])));
  } catch {
    // Its workspaces are damaged, which `readLockfile` does not read.
    return false;
  }
}

/**
 * Merges three versions of a lockfile entry by entry. Where both sides changed a package, the later version wins. The
 * result need not be consistent: it is where the package manager starts from. Nothing when it could not.
 */
export function mergeLockfiles(path: string, ancestor: string, ours: string, theirs: string): string | undefined {
  const isJson = path.endsWith(".json");
  const read = (text: string): Entry[] => {
    const plain = `${text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n")}\n`;
    const entries = outline(isJson ? plain.replaceAll(",\n", "\n") : plain);
    return posix.basename(path) === "yarn.lock" ? entries.flatMap(onePerRange) : entries;
  };
  const merged = mergeLists([read(ancestor), read(ours), read(theirs)])
    .map(textOf)
    .join("");
  const text = isJson ? merged.replace(/(?<![[{])\n(?=[ \t]*[^\s\]}])/g, ",\n") : merged;
  if (!canBeMended(path, text, [ours, theirs])) return undefined;
  return theirs.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}
