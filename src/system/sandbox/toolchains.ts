// The parts of the user's home that hold programs, and no settings or logins.
import { existsSync } from "node:fs";
import { userPath, words } from "../user-paths.ts";

/** By their usual paths in the home. */
const TOOLCHAINS = words(`
  .nvm .volta .nodenv .local/share/fnm .fnm .bun/bin .bun/install/global .deno/bin
  .pyenv .local/share/uv/python .local/share/uv/tools .local/share/pipx/venvs .local/share/pipx/shared .local/pipx/venvs
  .local/pipx/shared .local/lib Library/Python
  .rustup .cargo/bin .goenv sdk .rbenv .rvm .rubies .gem/ruby .local/share/gem/ruby
  .jenv .sdkman .jdks Library/Java Library/Android/sdk Android/Sdk
  .asdf .local/share/mise .proto .local/share/aquaproj-aqua .nix-profile
  .ghcup .opam .swiftly .local/share/swiftly Library/Developer/Toolchains
  .tool-versions .asdfrc .python-version .ruby-version .node-version
`);

/** Where this user has each toolchain, by its usual path. */
export function installedToolchains(): Map<string, string> {
  const places = TOOLCHAINS.map((usual): [string, string] => [usual, userPath(process.env, usual)]);
  return new Map(places.filter(([, path]) => existsSync(path)));
}
