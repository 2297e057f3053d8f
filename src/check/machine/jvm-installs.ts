// `mvn install`, Gradle's `publishToMavenLocal` and sbt's `publishLocal` put a build where every later build finds it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../system/exec.ts";
import { userPath } from "../../system/user-paths.ts";
import { link, scratchFolders } from "./folders.ts";
import { keepMavenDownloads, lendMavenDownloads } from "./maven-downloads.ts";

export const MAVEN_REPOSITORY = ".m2/repository";

/** Gives a job local repositories that last for one run. Returns what that changes in `env`. */
export function isolateJvmInstalls(place: { scratchDir: string; worktree: string }, env: Env, throwaway: boolean): Env {
  const { home } = scratchFolders(place.scratchDir);
  const [maven, ivy] = [join(home, MAVEN_REPOSITORY), join(home, ".ivy2")];
  lendMavenDownloads(maven, place.worktree, env);
  // A throwaway home has this link already.
  if (!throwaway && existsSync(userPath(env, ".ivy2/cache"))) link(userPath(env, ".ivy2/cache"), join(ivy, "cache"));
  const adding = (name: string, ...options: string[]): Env => ({
    [name]: [env[name], ...options].filter(Boolean).join(" "),
  });
  const [toMaven, toIvy] = [`-Dmaven.repo.local=${maven}`, `-Dsbt.ivy.home=${ivy}`];
  // The tools' scripts split their variables at spaces. Java's own takes quotes, but announces itself on stderr.
  if (/\s/.test(home)) return adding("JAVA_TOOL_OPTIONS", `"${toMaven}"`, `"${toIvy}"`);
  return {
    // mvn and mvnw read it after MAVEN_OPTS, which workflows often set. Java takes no notice of $HOME.
    ...adding("MAVEN_DEBUG_OPTS", throwaway ? `-Duser.home=${home}` : "", toMaven),
    // Gradle and sbt each read two of these, so one may be set anew.
    ...Object.assign({}, ...["GRADLE_OPTS", "SBT_OPTS", "JAVA_OPTS"].map((name) => adding(name, toMaven, toIvy))),
  };
}

/** Call it when the job's checks have ended. */
export function keepJvmDownloads(place: { scratchDir: string; worktree: string }, env: Env): void {
  keepMavenDownloads(join(scratchFolders(place.scratchDir).home, MAVEN_REPOSITORY), place.worktree, env);
}
