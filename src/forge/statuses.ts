// What the two forges' status APIs have in common.
import { type CommitStatus, ForgeError, type StatusState } from "./forge.ts";
import { AnswerError, answered } from "./http/failures.ts";
import type { Gateway } from "./http/gateway.ts";

const MAX_DESCRIPTION = 140;
const STATES: readonly StatusState[] = ["pending", "success", "failure", "error"];

/** GitHub rejects a description that is longer, or that holds a character above U+FFFF. */
export function fitDescription(description: string): string {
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

/** `diagnose` knows the forge's own refusals. What it does not recognise is repeated if it was a 5xx. */
export async function sendStatus(
  gateway: Gateway,
  sha: string,
  { context, state, description }: CommitStatus,
  diagnose: (error: unknown) => Promise<ForgeError | undefined>,
): Promise<void> {
  const route = "POST /repos/{owner}/{repo}/statuses/{sha}";
  const parameters = { sha, context, state, description: fitDescription(description) };
  try {
    await gateway.attempt(route, parameters);
  } catch (error) {
    const known = await diagnose(error);
    if (known || !(error instanceof AnswerError && error.status >= 500)) throw known ?? error;
    await gateway.repeatUnqueued(route, parameters).catch(async (again) => {
      throw (await diagnose(again)) ?? again;
    });
  }
}

interface StatusJson {
  context: string;
  description: string | null;
  /** GitHub's name for it. */
  state?: string;
  /** Gitea's. */
  status?: string;
}

/** A commit that the forge does not have has no statuses. A state that drover does not know reads as `error`. */
export async function latestStatuses(gateway: Gateway, sha: string): Promise<CommitStatus[]> {
  try {
    const statuses = await gateway.list(
      "GET /repos/{owner}/{repo}/commits/{sha}/status",
      { sha },
      (page: { statuses: StatusJson[] | null }) => page.statuses ?? [],
    );
    return statuses.map(({ context, description, state, status }) => ({
      context,
      state: STATES.find((known) => known === (state ?? status)) ?? "error",
      description: description ?? "",
    }));
  } catch (error) {
    if (!answered(error, 404) && !lacksCommit(error)) throw error;
    // A repository that the token cannot see is a 404 too, and must stay an error.
    await gateway.request("GET /repos/{owner}/{repo}");
    return [];
  }
}
