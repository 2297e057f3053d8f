import { mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { BuildOutput, BunPlugin } from "bun";
import { remove, writeText } from "../system/files.ts";
import { packageRoot } from "../system/paths.ts";
import { BYTECODE_DIR, SOURCES_FILE, type Sources, stampOf } from "./bytecode.ts";

/** The NATS client has bytecode of its own, which only a machine with a pool reads. */
const NATS = {
  source: join(packageRoot, "src/pool/nats.ts"),
  transport: join(packageRoot, "src/pool/transport.ts"),
  built: "nats.cjs",
};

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
  const stamps = Object.fromEntries(
    [process.execPath, NATS.source, NATS.transport].map((path) => [path, stampOf(path)]),
  );
  const sources: Sources = { root: packageRoot, stamps };
  const build = (source: string, naming: string, ...plugins: BunPlugin[]): Promise<BuildOutput> =>
    Bun.build({
      ...{ entrypoints: [source], outdir, naming, target: "bun", format: "cjs", bytecode: true, plugins },
      // Not the one in the user's folder.
      tsconfig: join(packageRoot, "tsconfig.json"),
    });
  const built = [
    await build(NATS.source, NATS.built),
    await build(join(import.meta.dir, "run-command.ts"), "check.cjs", onlyCheck(sources)),
  ];
  for (const { path } of built.flatMap(({ outputs }) => outputs)) renameSync(path, join(BYTECODE_DIR, basename(path)));
  writeText(join(BYTECODE_DIR, SOURCES_FILE), JSON.stringify(sources));
}
