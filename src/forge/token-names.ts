// Each list is in order of precedence.
export const GITHUB_TOKEN_VARIABLES: readonly string[] = ["GH_TOKEN", "GITHUB_TOKEN"];
export const ENTERPRISE_TOKEN_VARIABLES: readonly string[] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
export const GITEA_TOKEN_VARIABLES: readonly string[] = ["GITEA_TOKEN"];

/** Every variable that drover reads a forge token from. */
export const FORGE_TOKEN_VARIABLES: readonly string[] = [
  ...GITHUB_TOKEN_VARIABLES,
  ...ENTERPRISE_TOKEN_VARIABLES,
  ...GITEA_TOKEN_VARIABLES,
];
