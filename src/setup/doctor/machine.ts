import { existsSync, statSync } from "node:fs";
import { runsCommand } from "../../config/agent-settings.ts";
import { SETTINGS_DEFAULTS } from "../../config/defaults.ts";
import { secretsPath } from "../../config/secrets.ts";
import { type Settings, settingsPath } from "../../config/settings.ts";
import { serviceHealth } from "../../service/health.ts";
import type { Store } from "../../store/store.ts";
import { capture } from "../../system/exec.ts";
import { sandboxProblem } from "../../system/sandbox/sandbox.ts";
import { broken, type Diagnosis, explained, optional, working } from "./finding.ts";

const ANSWER_MS = 10_000;

export async function examineGit(): Promise<Diagnosis> {
  const { stdout } = await capture(["git", "--version"], { timeout: ANSWER_MS });
  const [, version] = /(\d+\.\d+\.\d+)/.exec(stdout) ?? [];
  const fix = "Install git 2.38 or later.";
  if (!version) return broken("git was not found.", fix);
  if (Bun.semver.order(version, "2.31.0") < 0) return broken(`git ${version} is too old.`, fix);
  if (Bun.semver.order(version, "2.38.0") < 0) return optional(`git ${version} can validate, but not repair.`, fix);
  return working(version);
}

/** For settings that have loaded. */
export function examineSettings(): Diagnosis {
  const secrets = statSync(secretsPath(), { throwIfNoEntry: false });
  if (secrets && secrets.mode & 0o077) {
    return broken(`Other users have access to ${secretsPath()}.`, `Run: chmod 600 ${Bun.$.escape(secretsPath())}`);
  }
  return working(existsSync(settingsPath()) ? settingsPath() : `The defaults; there is no ${settingsPath()}`);
}

export function examineSandbox(settings: Settings | undefined): Diagnosis {
  const problem = sandboxProblem();
  if (!problem) return working(process.platform === "darwin" ? "sandbox-exec" : "bubblewrap");
  const { detail, fix } = explained(problem, "See docs/agents.md.");
  const { kind, sandbox = SETTINGS_DEFAULTS.agent.sandbox } = settings?.agent ?? {};
  const state = runsCommand(kind) && sandbox ? broken : optional;
  return state(`${detail} Repairs, tasks and a confined acp or command agent need one.`, fix ?? "");
}

export async function examineMergiraf(): Promise<Diagnosis> {
  const fix = "Install it from https://mergiraf.org.";
  if (!Bun.which("mergiraf")) return optional("Not installed. It resolves some conflicts without a model.", fix);
  const { exitCode, stdout, stderr } = await capture(["mergiraf", "--version"], { timeout: ANSWER_MS });
  return exitCode === 0 ? working(stdout.trim()) : broken(`mergiraf does not run. ${stderr.trim()}`.trim(), fix);
}

export async function examineService(store: Store): Promise<Diagnosis> {
  const { installed, running, problems, manager } = await serviceHealth(store);
  if (!installed && !running) {
    return optional("Not installed. It repairs your pull requests in the background.", "Run: drover service install");
  }
  if (problems.length > 0) return broken(problems.join(" "), "Mend that, then run: drover service install");
  if (!running) return broken("Installed, but not running.", "Run: drover service start");
  return working(installed ? `Running under ${manager}` : "Running in the foreground");
}
