// What a user's compiler sees of index.ts. It reaches no implementation, which would need Bun's types and our flags.
import type { Kit } from "./config/api.js";

export * from "./config/api.js";
export { CONFIG_FILE, DEFAULT_CONTEXT } from "./config/names.js";
export declare const waitFor: Kit["waitFor"];
export declare const xcode: Kit["xcode"];
