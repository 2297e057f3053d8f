// Brings node_modules in line with the lockfile. It runs on Node, because Bun is among the things it installs.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

function isInstalled([folder, { version, optional }]) {
  const manifest = `${folder}/package.json`;
  return existsSync(manifest) ? readJson(manifest).version === version : optional;
}

const wanted = Object.entries(readJson("package-lock.json").packages).filter(([folder]) => folder !== "");

if (!wanted.every(isInstalled)) {
  const args = ["install", "--no-save", "--include=dev", "--include=optional", "--no-audit", "--no-fund"];
  // Stdout is left to the command that follows, which may print JSON.
  const { status } = spawnSync("npm", args, { stdio: ["ignore", process.stderr, process.stderr] });
  process.exitCode = status ?? 1;
}
