// Faults that can be put into any repository: each adds lines to the end of one file.
import { extname } from "node:path";

export const SEED_KINDS = ["document", "test", "lint"] as const;
export type SeedKind = (typeof SEED_KINDS)[number];

export const isProse = (path: string) =>
  /\.(md|markdown|rst|adoc)$|(^|\/)(licen[cs]e|authors|notice)(\.txt)?$/i.test(path);

const isTest = (path: string) => /(^|\/)(tests?|__tests__)[/.]|^spec\/|[._-](test|spec)\.\w+$|(^|\/)test_/.test(path);
const isAside = (path: string) =>
  /(^|\/)(\.|(fixtures?|examples?|bench\w*|vendor|support|helpers?|dist|docs?|scripts?)\b)|config\.|[.-]d\.\w+$|\.tst\./.test(
    path,
  );

function languageOf(path: string): string {
  return /\.[cm]?[jt]sx?$/.test(path) ? "js" : extname(path).slice(1);
}

const FAULTS: Record<SeedKind, { fits(path: string): boolean; text: Record<string, string> }> = {
  document: {
    fits: isProse,
    text: {
      md: "\n\n\n####   Seeded  fault ##\n*   one\n+ [two][nowhere]   and [three](no-such-file.md)   \n",
      rst: "\nSeeded fault\n===\n\n.. no-such-directive::\n\n`nowhere`_\n",
    },
  },
  test: {
    fits: (path) => isTest(path) && !isAside(path),
    text: {
      js: "\nthrow new Error()\n",
      py: "\n\nraise RuntimeError\n",
      rb: "\nraise\n",
      go: '\nfunc init() {\n\tpanic("seeded")\n}\n',
      rs: "\n#[test]\nfn seeded() {\n    panic!();\n}\n",
    },
  },
  lint: {
    fits: (path) => !isTest(path) && !isAside(path),
    text: {
      js: "\nvar   seeded_unused  =  1 ;; debugger\n",
      py: "\nimport   os,sys\n",
      rb: "\nseeded_unused  =  1 ;\n",
      go: "\nvar   seeded_unused  =  1\n",
      rs: "\nfn   seededUnused ( ) { }\n",
    },
  },
};

/**
 * Chooses the file from those that CI read, so that the fault is likely to matter. Where CI reads none that fits, any
 * will do, and the commit should pass. `sha` makes the choice arbitrary, but the same in every run.
 */
export function seedFor(kind: SeedKind, tracked: string[], read: string[], sha: string) {
  const { fits, text } = FAULTS[kind];
  const fitting = (paths: string[]) => paths.filter((path) => fits(path) && Object.hasOwn(text, languageOf(path)));
  const choice = [fitting(read), fitting(tracked)].find((paths) => paths.length > 0);
  const path = choice?.toSorted()[Number.parseInt(sha.slice(0, 8), 16) % choice.length];
  return path === undefined ? undefined : { path, text: text[languageOf(path)] };
}
