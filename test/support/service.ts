import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Shadows both service managers. Returns a function that takes the calls made since it was last called. */
export function standInManagers(world) {
  const log = world.path("manager-calls");
  for (const name of ["systemctl", "launchctl"]) world.program(name, `#!/bin/sh\necho "$*" >> '${log}'\n`);
  let taken = 0;
  return () => {
    const calls = existsSync(log) ? readFileSync(log, "utf8").trim().split("\n").slice(taken) : [];
    taken += calls.length;
    return calls;
  };
}

export function unitPath(world, platform = process.platform) {
  return platform === "darwin"
    ? join(world.home, "Library/LaunchAgents/drover.service.plist")
    : join(world.env.XDG_CONFIG_HOME, "systemd/user/drover.service");
}
