// What a user's compiler sees of index.ts. It reaches no implementation, which would need Bun's types and our flags.
import type { Kit } from "./check/api.js";

export * from "./check/api.js";
export { CONFIG_FILE, DEFAULT_CONTEXT } from "./check/names.js";
export declare const waitFor: Kit["waitFor"];
export declare const xcode: Kit["xcode"];
