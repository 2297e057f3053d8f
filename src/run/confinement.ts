import { repoSettings } from "../config/repo-settings.ts";
import { settingsPath } from "../config/settings.ts";
import { DroverError } from "../system/errors.ts";
import * as sandbox from "../system/sandbox/sandbox.ts";
import type { Project } from "../repo/repo.ts";

export type Sandbox = Pick<typeof sandbox, "confine" | "confinedEnvironment">;

/** The sandbox for code that drover starts by itself; nothing when the user has turned it off for this repository. */
export function sandboxFor({ settings, scope }: Project): Sandbox | undefined {
  if (repoSettings(settings, scope.repo)?.sandbox === false) return undefined;
  const problem = sandbox.sandboxProblem();
  if (!problem) return sandbox;
  const key = scope.repo.replace(/\/\.git$/, "");
  throw new DroverError(
    `drover runs this repository's code only in a sandbox. ${problem}\n` +
      `To run it as you instead, set sandbox = false under [repos."${key}"] in ${settingsPath()}.`,
  );
}
