// What the two forges' status APIs have in common.
import { mask } from "../config/mask.ts";
import { type CommitStatus, ForgeError } from "./forge.ts";
import { AnswerError, answered } from "./http/failures.ts";
import type { Gateway } from "./http/gateway.ts";

const MAX_DESCRIPTION = 140;

/** GitHub rejects a description that is longer, or that holds a character above U+FFFF. */
function fitDescription(description: string): string {
  const text = description
    .replace(/[\ud800-\udfff]+[\ufe0f\u200d]*/g, "")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return text.length > MAX_DESCRIPTION ? `${text.slice(0, MAX_DESCRIPTION - 1)}…` : text;
}

export function unknownCommit({ address }: Gateway, sha: string): ForgeError {
  const { host, owner, name } = address;
  return new ForgeError(
    "unknown-commit",
    `${host} has no commit ${sha.slice(0, 7)} in ${owner}/${name}. Push it first.`,
  );
}

/** GitHub's two ways to say so. */
export function lacksCommit(error: unknown): boolean {
  return answered(error, 422, /No commit found/i) || answered(error, 409, /Repository is empty/i);
}

/** The same answers come to a writer whose token lacks a right, and that has to stay an error. */
async function asReader(gateway: Gateway, error: unknown): Promise<ForgeError | undefined> {
  if (!(answered(error, 403) || answered(error, 404)) || error.failure !== "refused") return undefined;
  const { readRepositoryAtOnce, roleIn } = await import("./repository.ts");
  const repository = await readRepositoryAtOnce(gateway).catch(() => undefined);
  if (roleIn(repository?.permissions) !== "read") return undefined;
  const { host, owner, name } = gateway.address;
  return new ForgeError("read-only", `You can only read ${owner}/${name} on ${host}, and a status takes write access.`);
}

/** `diagnose` knows the forge's own refusals. What it does not recognise is repeated if it was a 5xx. */
export async function sendStatus(
  gateway: Gateway,
  sha: string,
  { context, state, description, url }: CommitStatus,
  diagnose: (error: unknown) => Promise<ForgeError | undefined>,
): Promise<void> {
  const route = "POST /repos/{owner}/{repo}/statuses/{sha}";
  // Masked before it is cut, which could leave half of a secret.
  const parameters = { sha, context, state, description: fitDescription(mask(description)), target_url: url };
  try {
    await gateway.attempt(route, parameters);
  } catch (error) {
    const known = (await diagnose(error)) ?? (await asReader(gateway, error));
    if (known || !(error instanceof AnswerError && error.status >= 500)) throw known ?? error;
    await gateway.repeatUnqueued(route, parameters).catch(async (again) => {
      throw (await diagnose(again)) ?? again;
    });
  }
}
