import type { AgentIdentity } from "./agent.ts";

/** Which agent works, and who pays for it. A sentence with no full stop. */
export function describeAgent({ kind, provider, model, billed }: Omit<AgentIdentity, "fingerprint">): string {
  const isOwnProgram = kind === "command" || kind === "acp";
  const isOwnLogin = provider === "own login";
  const name = isOwnProgram ? "the program in your settings" : kind;
  const which = `${name}${model === "default" ? "" : ` with ${model}`}${isOwnLogin ? "" : ` through ${provider}`}`;
  return `The agent is ${which}, billed to ${isOwnProgram && isOwnLogin ? "its own login" : billed}`;
}
