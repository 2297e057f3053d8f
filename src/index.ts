export { waitFor } from "./check/kit/wait-for.ts";
export { xcode } from "./check/kit/xcode.ts";
export type * from "./config/api.ts";
export { CONFIG_FILE, DEFAULT_CONTEXT } from "./config/names.ts";
