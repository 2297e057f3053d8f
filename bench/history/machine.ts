// The scratch machine of one replay. All three sides have the same programs, registry settings and download caches.
import { copyFileSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { World } from "../../test/support/world.ts";

const REACHES_REGISTRIES = /^(COREPACK_(?!HOME|ROOT)|SSL_CERT_|NODE_EXTRA_CA_CERTS$|(HTTPS?|NO)_PROXY$)|_CA_BUNDLE$/i;
const SETTINGS = [".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml"];

export function copySettings(from: string, to: string): void {
  for (const file of SETTINGS) {
    rmSync(join(to, file), { force: true });
    if (existsSync(join(from, file))) copyFileSync(join(from, file), join(to, file));
  }
}

/** Where the tools of the world's user keep their downloads, for a side that has another home. */
export function downloadCaches({ home }: World): Record<string, string> {
  return {
    XDG_CACHE_HOME: join(home, ".cache"),
    XDG_DATA_HOME: join(home, ".local/share"),
    npm_config_cache: join(home, ".npm"),
    YARN_GLOBAL_FOLDER: join(home, ".yarn/berry"),
    BUN_INSTALL_CACHE_DIR: join(home, ".bun/install/cache"),
    GOMODCACHE: join(home, "go/pkg/mod"),
  };
}

/** Lets the world install packages as the user does. */
export async function equip(world: World): Promise<void> {
  const passed = Object.entries(process.env).filter(([name]) => REACHES_REGISTRIES.test(name));
  // `npm run bench` puts drover's own tsc and Biome on the PATH.
  const folders = world.env.PATH.split(":").filter((folder) => !folder.includes("/node_modules/"));
  Object.assign(world.env, Object.fromEntries(passed), { PATH: folders.join(":"), TMPDIR: world.path("tmp") });
  const caches = [...Object.values(downloadCaches(world)), join(world.home, ".local/share/pnpm/store")];
  // drover shares only those of the user's caches that exist.
  for (const folder of [world.path("tmp"), ...caches]) mkdirSync(folder, { recursive: true });
  copySettings(homedir(), world.home);
  await world.run(["git", "config", "--global", "gc.auto", "0"]);
}
