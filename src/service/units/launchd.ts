import { homedir } from "node:os";
import { join } from "node:path";
import { type Daemon, stderrPath } from "../log.ts";
import type { Manager, Unit, UnitCommand } from "./unit.ts";

function string(text: string): string {
  return `<string>${text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}</string>`;
}

function textsUnder(plist: string, key: string): string[] {
  const body = new RegExp(`<key>${key}</key>(.*?)</(array|dict)>`, "s").exec(plist)?.[1] ?? "";
  const texts = [...body.matchAll(/<(?:key|string)>([^<]*)/g)].map(([, text = ""]) => text);
  return texts.map((text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&"));
}

function render(label: string, { argv, env }: Unit): string {
  const variables = Object.entries(env).map(([name, value]) => `<key>${name}</key>${string(value)}`);
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(label)}
  <key>ProgramArguments</key>
  <array>${argv.map(string).join("")}</array>
  <key>EnvironmentVariables</key>
  <dict>
    ${variables.join("\n    ")}
  </dict>
  <!-- Any other type has its processor time and disk access throttled, and checks would time out. -->
  <key>ProcessType</key>${string("Interactive")}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>30</integer>
  <key>ExitTimeOut</key><integer>60</integer>
  <key>StandardErrorPath</key>${string(stderrPath())}
</dict>
</plist>
`;
}

function parse(plist: string): Unit {
  const texts = textsUnder(plist, "EnvironmentVariables");
  const pairs = texts.flatMap((name, index) => (index % 2 === 0 ? [[name, texts[index + 1]]] : []));
  return { argv: textsUnder(plist, "ProgramArguments"), env: Object.fromEntries(pairs) };
}

export function launchd(daemon: Daemon = "service"): Manager {
  const label = `drover.${daemon}`;
  const path = join(homedir(), "Library/LaunchAgents", `${label}.plist`);
  const domain = `gui/${process.getuid?.()}`;
  const job = `${domain}/${label}`;
  const load: UnitCommand = { argv: ["launchctl", "bootstrap", domain, path] };
  const unload: UnitCommand = { argv: ["launchctl", "bootout", job], mayFail: true };
  return {
    name: "launchd",
    path,
    render: (unit) => render(label, unit),
    parse,
    commands: {
      // bootout can return before the old job has gone, and until then bootstrap fails.
      install: [unload, { argv: ["launchctl", "enable", job] }, { ...load, tries: 20 }],
      uninstall: [unload],
      start: [{ ...load, mayFail: true }, { argv: ["launchctl", "kickstart", job] }],
      stop: [unload],
    },
    afterRemoval: [],
    advice: [],
  };
}
