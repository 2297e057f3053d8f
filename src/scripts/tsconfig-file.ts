import { dirname, join } from "node:path";
import * as v from "valibot";
import type { RepoFiles } from "./repo-files.ts";

const flag = v.fallback(v.optional(v.boolean()), undefined);
const schema = v.object({
  extends: v.optional(v.union([v.array(v.string()), v.pipe(v.string(), v.transform(Array.of<string>))]), []),
  compilerOptions: v.optional(
    v.object({ noEmit: flag, allowJs: flag, checkJs: flag, incremental: flag, composite: flag }),
    {},
  ),
});

type Options = v.InferOutput<typeof schema>["compilerOptions"];

/** A tsconfig's options, with those of the repository's files that it extends. */
export function compilerOptions(files: RepoFiles, path: string, seen: string[] = []): Options {
  const file = files.first(".", path, `${path}.json`, join(path, "tsconfig.json"));
  const parsed = v.safeParse(schema, files.jsonc(file));
  if (!file || !parsed.success || seen.includes(file)) return {};
  const bases = parsed.output.extends.map((base) => compilerOptions(files, join(dirname(file), base), [...seen, file]));
  return Object.assign({}, ...bases, parsed.output.compilerOptions);
}

/** The options that a `tsc` command runs with. */
export function optionsOfCommand(files: RepoFiles, words: string[], cwd: string): Options {
  const text = words.join(" ");
  // A build follows references, whose options are their own.
  if (/ (-b|--build)( |$)/.test(text) && !text.includes("--noEmit")) return {};
  const options = compilerOptions(files, join(cwd, / (?:-p|--project) (\S+)/.exec(text)?.[1] ?? "tsconfig.json"));
  const [given, off] = / --noEmit( false)?/.exec(text) ?? [];
  return {
    ...options,
    noEmit: given ? !off : options.noEmit,
    incremental: options.incremental || words.includes("--incremental"),
  };
}
