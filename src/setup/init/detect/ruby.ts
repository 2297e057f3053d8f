import { join } from "node:path";
import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { command, type ShellTask } from "../../../scripts/shell-task.ts";
import { commitsLockfile, type Found } from "./found.ts";

export function detectRuby(files: RepoFiles, folder: string): Found | undefined {
  const from = files.first(folder, "Gemfile");
  if (!from) return undefined;
  const paths = files.below(folder);
  const lockfile = files.first(folder, "Gemfile.lock");
  const specs = paths.filter((path) => /^[^/]+\.gemspec$/.test(path)).map((path) => join(folder, path));
  const gems = [from, lockfile, ...specs].map((path) => files.text(path)).join("\n");
  const isRails = files.first(folder, "config/application.rb") !== undefined;
  const env = {
    // Gems go into the checkout, not among the user's.
    BUNDLE_PATH: "vendor/bundle",
    ...(commitsLockfile(files, lockfile, from) ? { BUNDLE_FROZEN: "true" } : {}),
    ...(isRails ? { RAILS_ENV: "test" } : {}),
  };
  const exec = (name: string, ...argv: string[]): ShellTask => command(name, ["bundle", "exec", ...argv], folder, env);

  const tasks = [command("Install", ["bundle", "install"], folder, env)];
  if (/["' ]standard["' ]/.test(gems)) tasks.push(exec("Lint", "standardrb"));
  else if (gems.includes("rubocop") && files.first(folder, ".rubocop.yml")) tasks.push(exec("Lint", "rubocop"));
  const hasSpecs = paths.some((path) => /^spec\/.*_spec\.rb$/.test(path));
  const hasTests = paths.some((path) => /^test\/(.*_test|(.*\/)?test_(?!helper).*)\.rb$/.test(path));
  if (hasSpecs) tasks.push(exec("Tests", "rspec"));
  if (hasTests && isRails) tasks.push(exec("Tests", "rails", "test"));
  else if (hasTests && files.first(folder, "Rakefile")) tasks.push(exec("Tests", "rake", "test"));
  return { from, tasks };
}
