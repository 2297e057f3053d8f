import { mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { BuildOutput, BunPlugin } from "bun";
import { remove, writeText } from "../system/files.ts";
import { packageRoot } from "../system/paths.ts";
import { BYTECODE_DIR, SOURCES_FILE, type Sources, stampOf } from "./bytecode.ts";

/** The NATS client has bytecode of its own, which only a machine with a pool reads. */
const NATS = { source: join(packageRoot, "src/pool/nats.ts"), built: "nats.cjs" };

/** Not the client's own files, which every check would then look at. package.json pins those. */
function stampingOwn({ stamps }: Sources): BunPlugin {
  return {
    name: "stamping own",
    setup(build) {
      build.onLoad({ filter: /\.ts$/ }, ({ path }) => {
        stamps[path] = stampOf(path);
        return undefined;
      });
    },
  };
}

function onlyCheck({ stamps }: Sources): BunPlugin {
  return {
    name: "only check",
    setup(build) {
      build.onResolve({ filter: /\/nats\.ts$/ }, () => ({ path: join(BYTECODE_DIR, NATS.built), external: true }));
      // With the other commands it would be four times the size, and that much slower to read.
      build.onResolve({ filter: /^\./ }, ({ path, importer, kind }) =>
        kind === "dynamic-import" && dirname(importer) === import.meta.dir && !/\/(check|program)\.ts$/.test(path)
          ? { path: join(import.meta.dir, path), external: true }
          : undefined,
      );
      build.onLoad({ filter: /./ }, async ({ path }) => {
        stamps[path] = stampOf(path);
        if (!path.endsWith(".ts")) return undefined;
        const source = await Bun.file(path).text();
        return { contents: source.replaceAll("import.meta.dir", () => JSON.stringify(dirname(path))) };
      });
    },
  };
}

/** Throws where the package cannot be written. */
export async function compileCheck(): Promise<void> {
  const outdir = join(BYTECODE_DIR, `${process.pid}`);
  mkdirSync(outdir, { recursive: true });
  using _made = { [Symbol.dispose]: () => remove(outdir) };
  const sources: Sources = { root: packageRoot, stamps: { [process.execPath]: stampOf(process.execPath) } };
  const build = (source: string, naming: string, plugin: BunPlugin): Promise<BuildOutput> =>
    Bun.build({
      ...{ entrypoints: [source], outdir, naming, target: "bun", format: "cjs", bytecode: true, plugins: [plugin] },
      // Not the one in the user's folder.
      tsconfig: join(packageRoot, "tsconfig.json"),
    });
  const built = [
    await build(NATS.source, NATS.built, stampingOwn(sources)),
    await build(join(import.meta.dir, "run-command.ts"), "check.cjs", onlyCheck(sources)),
  ];
  for (const { path } of built.flatMap(({ outputs }) => outputs)) renameSync(path, join(BYTECODE_DIR, basename(path)));
  writeText(join(BYTECODE_DIR, SOURCES_FILE), JSON.stringify(sources));
}
