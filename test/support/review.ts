import { commandAgent, passingTo } from "./agents.ts";

/**
 * A judge's script. Each added line `FLAG judge severity title` of the diff it is shown becomes a finding of that
 * judge, at that line. The verifier rejects titles that hold "bogus".
 */
export const FLAG_READER = String.raw`async ({ role, prompt, input }) => {
  if (role === "verify") {
    return { rejected: input.findings.filter(({ title }) => title.includes("bogus")).map(({ id }) => ({ id, reason: "It cannot happen" })) };
  }
  if (role === "skip") {
    const confidence = Number(process.env.CONFIDENCE ?? 9);
    return { judges: ["review", "security", "maintenance"].map((name) => ({ name, skippable: 9, confidence, risk: 1, reason: "Only words" })) };
  }
  const findings = [];
  let path, line;
  for (const text of prompt.split("\n")) {
    if (text.startsWith("+++ b/")) path = text.slice(6).trim();
    else if (text.startsWith("@@ ")) line = Number(/\+(\d+)/.exec(text)[1]) - 1;
    else if (/^[ +]/.test(text)) line++;
    const [, judges, severity, title] = /^\+.*FLAG (\S+) (\S+) (.*)/.exec(text) ?? [];
    if (judges?.includes(role)) findings.push({ path, line, severity, title, scenario: "It breaks.", fix: "Mend it." });
  }
  return { summary: "Read by " + role, findings };
}`;

/** A repository on the branch `work`, one commit ahead of `main`, and a scripted agent. */
export async function changedRepo(world, change, { base = {}, script = FLAG_READER, sandbox = false } = {}) {
  const repo = await world.repo("app", { "README.md": "# app\n", ...base });
  await repo.git("checkout", "-qb", "work");
  await repo.commit(change);
  const agent = commandAgent(world, script, { sandbox, settings: passingTo(script) });
  let seen = 0;
  return {
    repo,
    agent,
    /** The agent's calls since the last time. */
    asked() {
      const calls = agent.calls().slice(seen);
      seen += calls.length;
      return calls;
    },
    review: (flags = [], options = {}) => repo.drover(["review", "--base", "main", "--json", ...flags], options),
  };
}

export function rolesOf(calls) {
  return calls.map(({ role }) => role).sort();
}
