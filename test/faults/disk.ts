// A small disk that can be filled: a tmpfs in a mount namespace of its own.
import { mkdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";

const SIZE = 8 << 20;
const UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"];

export function canMount() {
  const tools = Bun.which("unshare") && Bun.which("nsenter");
  return Boolean(tools) && Bun.spawnSync([...UNSHARE, "mount", "-t", "tmpfs", "none", "/mnt"]).success;
}

/** Mounts it on `folder`, for the commands that go through `enter`. Use with `using`. */
export async function smallDisk(folder) {
  mkdirSync(folder, { recursive: true });
  const script = `mount -t tmpfs -o size=${SIZE} none "$0" && echo mounted && read -r _`;
  const holder = Bun.spawn([...UNSHARE, "sh", "-c", script, folder], { stdin: "pipe", env: process.env });
  if ((await holder.stdout.getReader().read()).done) throw new Error(`Could not mount a tmpfs on ${folder}`);
  const root = `/proc/${holder.pid}/root`;
  const filler = `${root}${folder}/filler`;
  const nsenter = ["nsenter", `--target=${holder.pid}`, "--user", "--mount", "--preserve-credentials"];
  return {
    /** Where this process sees the namespace's files. */
    root,
    enter: (cwd, argv) => [...nsenter, "sh", "-c", 'cd "$0" && exec "$@"', cwd, ...argv],
    fill(freeKb) {
      const { bavail, bsize } = statfsSync(root + folder);
      try {
        writeFileSync(filler, Buffer.alloc(Math.max(0, Math.min(SIZE, bavail * bsize) - freeKb * 1024)));
      } catch (error) {
        if (error.code !== "ENOSPC") throw error;
      }
    },
    free: () => rmSync(filler, { force: true }),
    [Symbol.dispose]: () => holder.kill(),
  };
}
