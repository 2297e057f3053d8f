// What Bun's parser tells of a config's script, without running any of it.

export interface ParsedScript {
  imports: string[];
  /** It uses a global or a computed import through which it could read the disk. */
  reachesOut: boolean;
}

/** The globals that only compute. Every other counts as a way out. */
const HARMLESS = new Set(
  `undefined NaN Infinity Object Array String Number Boolean BigInt Symbol Math JSON Date RegExp Map Set Promise Error
  TypeError RangeError URL URLSearchParams parseInt parseFloat isNaN encodeURIComponent decodeURIComponent
  structuredClone setTimeout clearTimeout console`.split(/\s+/),
);
const HARMLESS_MEMBERS = ["process.env", "process.platform", "process.arch"];
const OF_A_MODULE = ["require", "__dirname", "__filename", "import.meta"];
const WAY_OUT = "drover$wayOut";

// The parser replaces a name only where it means the global: not in text, a comment, a key or a variable of that name.
const waysOut = [...Object.getOwnPropertyNames(globalThis), ...OF_A_MODULE].filter((name) => !HARMLESS.has(name));
const transpiler = new Bun.Transpiler({
  loader: "ts",
  define: Object.fromEntries([
    ...waysOut.map((name) => [name, WAY_OUT]),
    ...HARMLESS_MEMBERS.map((name) => [name, "harmless"]),
  ]),
  deadCodeElimination: false,
  // Or the transpiler would run the repository's code, in the process that holds the tokens.
  macro: false as never,
});

/** Nothing for one that does not parse. Loading it reports that, with its place. */
export function readScript(text: string): ParsedScript | undefined {
  try {
    const code = transpiler.transformSync(text);
    const imports = transpiler.scanImports(text).map(({ path }) => path);
    // A computed import, `module.require` and a function's constructor name no global.
    return { imports, reachesOut: code.includes(WAY_OUT) || /\b(import|require|constructor)\(/.test(code) };
  } catch {
    return undefined;
  }
}
