import { mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { BunPlugin } from "bun";
import { remove, writeText } from "../system/files.ts";
import { packageRoot } from "../system/paths.ts";
import { BYTECODE_DIR, SOURCES_FILE, type Sources, stampOf } from "./bytecode.ts";

function onlyCheck({ stamps }: Sources): BunPlugin {
  return {
    name: "only check",
    setup(build) {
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
  const { outputs } = await Bun.build({
    ...{ entrypoints: [join(import.meta.dir, "run-command.ts")], outdir, naming: "check.cjs" },
    ...{ target: "bun", format: "cjs", bytecode: true, plugins: [onlyCheck(sources)] },
    // Not the one in the user's folder.
    tsconfig: join(packageRoot, "tsconfig.json"),
  });
  for (const { path } of outputs) renameSync(path, join(BYTECODE_DIR, basename(path)));
  writeText(join(BYTECODE_DIR, SOURCES_FILE), JSON.stringify(sources));
}
