import { ancestorsOf, Mode, type Tree, type TreeEntry } from "../../git/tree.ts";

const MOST_HOPS = 40;
const LONGEST_TARGET = 4096;

/** The links that the system would pass through from `start`, and where they end; nowhere if outside the tree. */
function resolve(start: string, targets: Map<string, string>): { passed: string[]; end?: string } {
  const [passed, reached, ahead]: [string[], string[], string[]] = [[], [], start.split("/")];
  for (let part = ahead.shift(); part !== undefined; part = ahead.shift()) {
    if (part === "" || part === ".") continue;
    if (part === "..") {
      if (reached.pop() === undefined) return { passed };
      continue;
    }
    const path = [...reached, part].join("/");
    const target = targets.get(path);
    if (target === undefined) reached.push(part);
    else if (passed.push(path) > MOST_HOPS || target.startsWith("/")) return { passed };
    else ahead.unshift(...target.split("/"));
  }
  return { passed, end: reached.join("/") };
}

/** All that can be read through these links: what they lead to, and each link on the way. */
export async function behindLinks(tree: Tree, files: TreeEntry[], links: TreeEntry[]): Promise<TreeEntry[]> {
  const allLinks = files.filter(({ mode }) => mode === Mode.symlink);
  const blobs = await tree.smallBlobs(allLinks, LONGEST_TARGET);
  const targets = new Map(allLinks.map(({ path, oid }) => [path, blobs.get(oid)?.toString() ?? "/"]));
  const [followed, ends] = [new Set<string>(), new Set<string>()];
  const isReached = ({ path }: TreeEntry): boolean => ["", ...ancestorsOf(path), path].some((at) => ends.has(at));
  for (
    let next = links;
    next.length > 0;
    next = allLinks.filter((link) => isReached(link) && !followed.has(link.path))
  ) {
    for (const { path } of next) {
      const { passed, end } = resolve(path, targets);
      for (const link of [path, ...passed]) followed.add(link);
      if (end !== undefined) ends.add(end);
    }
  }
  return files.filter((entry) => followed.has(entry.path) || isReached(entry));
}
