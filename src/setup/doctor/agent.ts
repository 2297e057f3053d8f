import { chooseAccount } from "../../agent/account.ts";
import { agentEnvironment } from "../../agent/environment.ts";
import { adapterFor } from "../../agent/open.ts";
import { findProgram } from "../../agent/run.ts";
import type { Settings } from "../../config/settings.ts";
import type { Store } from "../../store/store.ts";
import { type Captured, capture } from "../../system/exec.ts";
import { broken, type Diagnosis, explained, optional, working } from "./finding.ts";

const ANSWER_MS = 15_000;

/** By the adapter's name for the login. An old claude rejects `--json`, and so never takes the words for a prompt. */
const LOGINS: Record<string, { ask: string[]; loggedOut: RegExp; fix: string }> = {
  "your Claude login": {
    ask: ["auth", "status", "--json"],
    loggedOut: /"loggedIn":\s*false/,
    fix: "claude auth login",
  },
  "your Codex login": { ask: ["login", "status"], loggedOut: /Not logged in/, fix: "codex login" },
};

export async function examineAgent(store: Store, settings: Settings, repoDir: string | undefined): Promise<Diagnosis> {
  const { account } = await chooseAccount({ store, settings, repoDir });
  const adapter = await adapterFor(settings, account);
  // Validating needs no agent, so one is missed only by a user who has chosen it.
  const lacking = settings.agent || account ? broken : optional;
  const program = findProgram(adapter);
  if (!program) return lacking(`${adapter.program} was not found. Reviews and repairs need it.`, adapter.install);

  const billed = account ? `${account.name}, with ${account.key_env} from ${account.keySource}` : adapter.ownLogin;
  // The user's own program has no question that is sure to be free.
  if (settings.agent?.kind === "command") return working(account ? `${program}, on ${billed}` : program);
  if (adapter.tryOut) {
    const problem = await adapter.tryOut(program, ANSWER_MS);
    if (problem) return explained(`${program} cannot run: ${problem}`, adapter.install);
    return working(`${program} opens a session, on ${billed}. Where it reports no cost, only the time limit binds it`);
  }

  const options = { cwd: "/", env: agentEnvironment(settings, undefined), timeout: ANSWER_MS };
  const ask = (args: string[]): Promise<Captured> => capture([program, ...args], options);
  const login = LOGINS[billed];
  const [version, answer] = await Promise.all([ask(["--version"]), login && ask(login.ask)]);
  if (version.exitCode !== 0) return lacking(`${program} does not run. ${version.stderr}`.trim(), adapter.install);
  if (answer && login?.loggedOut.test(answer.stdout + answer.stderr)) {
    return lacking(
      `${adapter.program} is not logged in.`,
      `Run "${login.fix}", or choose a key with "drover provider".`,
    );
  }
  return working(`${version.stdout.trim()}, on ${billed}`);
}
