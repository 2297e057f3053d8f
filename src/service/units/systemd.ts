import { dirname, join } from "node:path";
import { configDir } from "../../system/paths.ts";
import type { Daemon } from "../log.ts";
import type { Manager, Unit, UnitCommand } from "./unit.ts";

const UNITS: Record<Daemon, { name: string; about: string }> = {
  service: { name: "drover.service", about: "drover, which looks after your pull requests" },
  worker: { name: "drover-worker.service", about: "drover's worker, which runs your team's checks" },
};

function quoted(text: string): string {
  const escaped = text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r");
  return `"${escaped.replaceAll("%", "%%")}"`;
}

function wordsOf(text: string, key: string): string[] {
  const lines = text.split("\n").filter((line) => line.startsWith(`${key}=`));
  const words = lines.flatMap((line) => [...line.slice(key.length + 1).matchAll(/"((?:\\.|[^"\\])*)"|\S+/g)]);
  const unescaped = (_: string, sign: string): string => ({ n: "\n", r: "\r" })[sign] ?? sign;
  return words.map(([bare, inner = bare]) => inner.replace(/\\(.)/g, unescaped).replaceAll("%%", "%"));
}

function render(about: string, { argv, env }: Unit): string {
  // Through sh, because systemd refuses a program whose own path holds a quote. Only this line expands `$`.
  const command = argv.map((word) => quoted(word).replaceAll("$", () => "$$")).join(" ");
  const variables = Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`);
  return `# Written by "drover service install", which replaces it.
[Unit]
Description=${about}
StartLimitIntervalSec=0

[Service]
ExecStart=/bin/sh ${command}
${variables.join("\n")}
SyslogIdentifier=drover
Restart=on-failure
RestartSec=30
# drover ends its own agents and checks, in order.
KillMode=mixed
TimeoutStopSec=60

[Install]
WantedBy=default.target
`;
}

function parse(text: string): Unit {
  return {
    argv: wordsOf(text, "ExecStart").map((word) => word.replaceAll("$$", "$")),
    env: Object.fromEntries(wordsOf(text, "Environment").map((entry) => entry.split(/=(.*)/s))),
  };
}

function systemctl(...words: string[]): UnitCommand {
  return { argv: ["systemctl", "--user", ...words] };
}

export function systemd(daemon: Daemon = "service"): Manager {
  const { name, about } = UNITS[daemon];
  const path = join(dirname(configDir()), "systemd/user", name);
  return {
    name: "systemd",
    path,
    render: (unit) => render(about, unit),
    parse,
    commands: {
      // Enabled by its path, since systemd may not share this shell's XDG_CONFIG_HOME.
      install: [systemctl("enable", path), systemctl("daemon-reload"), systemctl("restart", name)],
      uninstall: [{ ...systemctl("disable", "--now", name), mayFail: true }],
      start: [systemctl("start", name)],
      stop: [systemctl("stop", name)],
    },
    afterRemoval: [{ ...systemctl("daemon-reload"), mayFail: true }],
    advice: ['To keep it running after you log out, run "loginctl enable-linger".'],
  };
}
