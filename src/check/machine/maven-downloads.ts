// Maven keeps what `mvn install` builds in the same folder as its downloads. Before 3.9 it has no way to part them.
import { cpSync, mkdirSync, renameSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Env } from "../../system/exec.ts";
import { readText, remove } from "../../system/files.ts";
import { entriesOf, isFile, listed, statOf, userPath } from "../../system/user-paths.ts";
import { childText, elementsOf } from "./xml.ts";

/** Lines such as `a-1.jar>central=`. An install leaves the repository's name empty. */
const ORIGINS = "_remote.repositories";
const REMOTE_METADATA = /^(maven-metadata-(?!local\.xml).*|resolver-status\.properties)$/;

interface Projects {
  /** Matches the ids of the artifacts that the commit builds. */
  builds: RegExp;
  /** The repositories that are folders, whose content is likely the commit's. */
  folderIds: string[];
}

/** Paths within a repository. */
interface Downloads {
  versions: string[];
  metadata: string[];
}

function usersRepository(env: Env): string {
  const option = [...(env.MAVEN_OPTS ?? "").matchAll(/-Dmaven\.repo\.local=(\/\S+)/g)].at(-1)?.[1];
  const settings = userPath(env, ".m2/settings.xml");
  const [root] = elementsOf((isFile(settings) && readText(settings)) || "");
  const setting = childText(root, "localRepository")
    ?.replace(/\$\{user\.home\}/, () => userPath(env, ""))
    .replace(/\$\{env\.(\w+)\}/g, (_, name) => env[name] ?? "");
  return option ?? (setting?.startsWith("/") ? setting : userPath(env, ".m2/repository"));
}

/** Nothing for a commit that Maven has no part in. */
function projectsIn(worktree: string, env: Env): Projects | undefined {
  const command = ["git", "ls-files", "-z", "--recurse-submodules", "--", "*pom*.xml"];
  const paths = Bun.spawnSync(command, { cwd: worktree, env }).stdout.toString().split("\0");
  const files = paths.map((path) => join(worktree, path)).filter(isFile);
  if (files.length === 0) return undefined;
  const poms = files.map((file) => elementsOf(readText(file) ?? ""));
  const ids = poms.flatMap(([project]) => childText(project, "artifactId") ?? []);
  // A property could be anything, but a name that is nothing else says nothing.
  const patterns = ids.map((id) => id.split(/\$\{[^{}]*\}/)).filter((parts) => parts.some(Boolean));
  const repositories = poms.flat().filter(({ name }) => name === "repository" || name === "pluginRepository");
  const folders = repositories.filter((one) => childText(one, "url")?.startsWith("file:"));
  return {
    builds: new RegExp(`^(${patterns.map((parts) => parts.map(RegExp.escape).join(".*")).join("|")})$`),
    folderIds: folders.flatMap((one) => childText(one, "id") ?? []),
  };
}

function downloadsIn(repository: string, { folderIds }: Projects): Downloads {
  const found: Downloads = { versions: [], metadata: [] };
  const isDownload = (path: string): boolean => {
    const origins = [...(readText(join(repository, path, ORIGINS)) ?? "").matchAll(/^(?!#).+>([^>\r\n]*)=/gm)];
    return origins.length > 0 && origins.every(([, id]) => id && !folderIds.includes(id));
  };
  // Gradle records an install only in the list of the folder above.
  const visit = (path: string, installed: string): void => {
    const entries = entriesOf(join(repository, path));
    const has = (file: string): boolean => entries.some(({ name }) => name === file);
    if (has(ORIGINS)) {
      if (!installed.includes(`>${basename(path)}<`) && isDownload(path)) found.versions.push(path);
      return;
    }
    const list =
      (has("maven-metadata-local.xml") && readText(join(repository, path, "maven-metadata-local.xml"))) || "";
    for (const entry of entries) {
      if (entry.isDirectory()) visit(join(path, entry.name), list);
      else if (entry.isFile() && REMOTE_METADATA.test(entry.name)) found.metadata.push(join(path, entry.name));
    }
  };
  visit("", "");
  return found;
}

const isBuiltBy = ({ builds }: Projects, version: string): boolean => builds.test(basename(dirname(version)));

/** An install would write through a link, so only a snapshot's dated files, which it never names, are linked. */
function copyVersion(source: string, target: string): void {
  mkdirSync(target);
  for (const name of listed(source)) {
    if (/-\d{8}\.\d{6}-\d+/.test(name)) symlinkSync(join(source, name), join(target, name));
    // Maven makes the undated copy again.
    else if (!name.includes("-SNAPSHOT")) cpSync(join(source, name), join(target, name), { preserveTimestamps: true });
  }
}

/** Fills a job's empty repository with what the user's has downloaded. */
export function lendMavenDownloads(repository: string, worktree: string, env: Env): void {
  const users = usersRepository(env);
  const projects = statOf(users) && projectsIn(worktree, env);
  if (!projects) return;
  const { versions, metadata } = downloadsIn(users, projects);
  for (const folder of new Set([...versions, ...metadata].map(dirname)))
    mkdirSync(join(repository, folder), { recursive: true });
  for (const path of versions) {
    const mayBeInstalled = path.endsWith("-SNAPSHOT") || isBuiltBy(projects, path);
    (mayBeInstalled ? copyVersion : symlinkSync)(join(users, path), join(repository, path));
  }
  for (const path of metadata) cpSync(join(users, path), join(repository, path), { preserveTimestamps: true });
}

/** Another build may be reading the user's repository, so nothing appears there in part. */
function addWhole(source: string, target: string): void {
  const draft = `${target}.${process.pid}.tmp`;
  try {
    cpSync(source, draft, { recursive: true, preserveTimestamps: true });
    renameSync(draft, target);
  } catch {
    // Another run came first, or the folder is read-only. That costs only a download.
    if (statOf(draft)) remove(draft);
  }
}

/** Adds to the user's repository what the job's has downloaded besides. */
export function keepMavenDownloads(repository: string, worktree: string, env: Env): void {
  const projects = statOf(repository) && projectsIn(worktree, env);
  if (!projects) return;
  const users = usersRepository(env);
  const timeOf = (root: string, path: string): number => Math.floor(statOf(join(root, path))?.mtimeMs ?? 0);
  const { versions, metadata } = downloadsIn(repository, projects);
  // A release of the commit's own may have come from a staging server that a check started.
  const added = versions.filter((path) => !isBuiltBy(projects, path) && !statOf(join(users, path)));
  const renewed = metadata.filter((path) => timeOf(repository, path) > timeOf(users, path));
  for (const path of [...added, ...renewed]) addWhole(join(repository, path), join(users, path));
}
