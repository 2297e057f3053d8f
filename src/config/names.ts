export const TOML_CONFIG_FILE = "drover.toml";
export const CONFIG_FILE = "drover.config.ts";
export const LOCAL_CHECK_CONFIG_FILE = "local-check.config.ts";
/** The first of these that a commit has is its config. */
export const CONFIG_FILES: readonly string[] = [TOML_CONFIG_FILE, CONFIG_FILE, LOCAL_CHECK_CONFIG_FILE];
export const DEFAULT_CONTEXT = "Validate (local)";
export const REVIEW_CONTEXT = "Review (local)";

/** A config may import values from these without having installed them. */
export const PACKAGE_NAMES: readonly string[] = ["drover", "@badbundle/local-check"];

/** What `--only` can choose among. */
export const ARMS = ["ci", "comments", "conflicts"] as const;
export type Arm = (typeof ARMS)[number];

/** The limits on money: of a pull request with its task, of a day, and of a review. */
export const LIMIT_NAMES = ["pull", "day", "review"] as const;
export type LimitName = (typeof LIMIT_NAMES)[number];

/** In a clone's git folder: the hooks that drover writes to call those that other repositories share. */
export const FORWARDING_FOLDER = "drover-hooks";
