import { cpus, loadavg, totalmem } from "node:os";

const versionOf = (program: string) =>
  Bun.spawnSync([program, "--version"])
    .stdout.toString()
    .match(/\d[\d.]*/)?.[0];

export function describeMachine() {
  return {
    cpu: cpus()[0]?.model.trim(),
    cores: navigator.hardwareConcurrency,
    memoryGb: Math.round(totalmem() / 2 ** 30),
    platform: `${process.platform} ${process.arch}`,
    loadAtStart: Number(loadavg()[0].toFixed(2)),
    versions: { Bun: Bun.version, Node: versionOf("node"), git: versionOf("git") },
  };
}

export type Machine = ReturnType<typeof describeMachine>;
