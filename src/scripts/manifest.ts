import * as v from "valibot";
import type { RepoFiles } from "./repo-files.ts";

const texts = v.fallback(v.record(v.string(), v.fallback(v.string(), "")), {});

const manifestSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.looseObject({
    name: v.fallback(v.string(), ""),
    packageManager: v.fallback(v.string(), ""),
    scripts: texts,
    dependencies: texts,
    devDependencies: texts,
    optionalDependencies: texts,
    peerDependencies: texts,
  }),
);

export type Manifest = v.InferOutput<typeof manifestSchema>;

export const INSTALL_SCRIPTS: readonly string[] = ["install", "prepare", "prepublish", "dependencies"].flatMap(
  (name) => (name === "prepublish" ? [name] : [`pre${name}`, name, `post${name}`]),
);

/** A package.json, or nothing when it is missing or is not JSON. */
export function readManifest(files: RepoFiles, path: string): Manifest | undefined {
  const parsed = v.safeParse(manifestSchema, files.text(path));
  return parsed.success ? parsed.output : undefined;
}

export function dependenciesOf(manifest: Manifest): Record<string, string> {
  const { dependencies, devDependencies, optionalDependencies, peerDependencies } = manifest;
  return { ...peerDependencies, ...optionalDependencies, ...dependencies, ...devDependencies };
}
