import type { Settings } from "../../config/settings.ts";
import { FORGE_TOKEN_VARIABLES } from "../../forge/token-names.ts";
import { outsideAnyRepository, withoutVariables } from "../../git/git.ts";
import type { Env } from "../../system/exec.ts";

// A package manager or git sets these for the folder that drover was started in.
const ABOUT_THE_USERS_FOLDER = /^(npm_package_.*|npm_lifecycle_.*|npm_config_local_prefix|INIT_CWD|PWD|OLDPWD)$/;

/** `npm run` puts the user's own installed tools on the PATH. The checkout's take their place. */
function pathFor(worktree: string): string {
  const cwd = `${process.cwd()}/`;
  const folders = (process.env.PATH ?? "").split(":").map((folder) => {
    const owner = /^(.*\/)node_modules\/\.bin\/?$/.exec(folder)?.[1];
    return owner && cwd.startsWith(owner) ? `${worktree}/node_modules/.bin` : folder;
  });
  return [...new Set(folders)].join(":");
}

/** The user's environment, less drover's tokens and what would lead a tool back to their own checkout. */
export function checkEnvironment(settings: Settings, worktree: string): Env {
  const env = withoutVariables(outsideAnyRepository(), ABOUT_THE_USERS_FOLDER);
  for (const name of [...FORGE_TOKEN_VARIABLES, "SLACK_BOT_TOKEN", "LINEAR_API_KEY"]) {
    if (!settings.check?.pass_env?.includes(name)) delete env[name];
  }
  return { ...env, PATH: pathFor(worktree) };
}
