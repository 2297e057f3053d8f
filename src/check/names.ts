export const CONFIG_FILE = "drover.config.ts";
export const LOCAL_CHECK_CONFIG_FILE = "local-check.config.ts";
export const DEFAULT_CONTEXT = "Validate (local)";
export const REVIEW_CONTEXT = "Review (local)";

/** A config may import values from these without having installed them. */
export const PACKAGE_NAMES: readonly string[] = ["drover", "@badbundle/local-check"];
