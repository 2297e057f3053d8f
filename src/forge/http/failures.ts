import type { GenericSchema } from "valibot";
import { settingsPath } from "../../config/settings.ts";
import { messageOf } from "../../system/errors.ts";
import { masked } from "../../system/redact.ts";
import { ForgeError, type ForgeFailure, type RepoAddress } from "../forge.ts";
import type { Login } from "../login.ts";

export interface HttpAnswer {
  status: number;
  headers: Record<string, string | number | undefined>;
  data: unknown;
}

/** The forge answered, but not with what was asked for. Adapters tell the cases apart by `status` and `reason`. */
export class AnswerError extends ForgeError {
  constructor(
    failure: ForgeFailure,
    message: string,
    readonly status: number,
    /** The forge's own words. */
    readonly reason: string,
    retryAt?: number,
  ) {
    super(failure, message, retryAt);
  }
}

export function answered(error: unknown, status: number, reason: RegExp = /^/): error is AnswerError {
  return error instanceof AnswerError && error.status === status && reason.test(error.reason);
}

/** The answer to a call, or undefined when the forge refuses it with one of these statuses. A rate limit still throws. */
export async function unless<Result>(statuses: number[], call: Promise<Result>): Promise<Result | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof AnswerError && error.failure === "refused" && statuses.includes(error.status))
      return undefined;
    throw error;
  }
}

export function unreachable(error: unknown, { host, api }: RepoAddress, limitMs: number): ForgeError {
  const cause = (error as Error).cause ?? error;
  const { name, code } = cause as { name?: string; code?: unknown };
  const named = typeof code === "string" ? code : messageOf(cause);
  const why = name === "TimeoutError" ? `no answer in ${limitMs / 1000} s` : named;
  return new ForgeError("unreachable", `Could not reach ${host} (${why}). ${connectionFix(why, host, api)}`);
}

function connectionFix(why: string, host: string, api: string): string {
  if (/CERT/.test(why)) return "If its certificate comes from a private authority, name that in NODE_EXTRA_CA_CERTS.";
  if (!/EPROTO|WRONG_VERSION/.test(why)) return "Check the connection and try again.";
  return `If it serves plain http, set api = "${api.replace(/^https/, "http")}" under [forges."${host}"] in your settings.`;
}

/** An error's message for where drover tries again by itself, so that the user must not be told to. */
export function withoutRetryAdvice(error: unknown): string {
  return messageOf(error)
    .replace(/ (Check the connection and try again|Try again later)\.$/, "")
    .replace("Try again when it resets", "It resets");
}

/** Only JSON is quoted: an HTML page from a proxy says nothing useful in one line. */
export function reasonIn(data: unknown, token: string): string {
  const { message, errors } = (data ?? {}) as { message?: unknown; errors?: unknown };
  const details = [errors].flat().map((entry) => (entry as { message?: unknown } | undefined)?.message ?? entry);
  const text = [message, ...details].filter((part) => part && typeof part === "string").join(": ");
  return masked(text, [token])
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .slice(0, 300);
}

/** GitHub reports its limit on new pull requests and comments as a mistake in the request. */
export function cameTooQuickly(reason: string): boolean {
  return /submitted too quickly/i.test(reason);
}

export const SAML_ADVICE =
  "Authorize the token for the organization: run `gh auth refresh`, or choose Configure SSO beside it in GitHub's settings.";

/** A classic or an OAuth token's. Other kinds have none, and get no header or an empty one. */
export function scopesIn(headers: HttpAnswer["headers"]): string[] | undefined {
  const scopes = headers["x-oauth-scopes"];
  return scopes ? String(scopes).split(/,\s*/) : undefined;
}

export function scopeAdvice(host: string, scope: string): string {
  return `Run \`gh auth refresh --hostname ${host} --scopes ${scope}\`, or add that scope to the token.`;
}

export const GITEA_SCOPES = ["write:repository", "write:issue", "read:user"] as const;
/** Gitea's refusal names only the scope that this one request lacked. */
export const LACKS_GITEA_SCOPE: RegExp = /token does not have at least one of required scope/;
export const GITEA_SCOPE_ADVICE: string = `Make a token with all the scopes that drover needs: ${GITEA_SCOPES.join(", ")}.`;

/** Adding permissions may not help: a fine-grained token has none for check runs. */
export function tokenAdvice(reason: string): string | undefined {
  if (/SAML enforcement/i.test(reason)) return SAML_ADVICE;
  if (!/not accessible by personal access token/i.test(reason)) return undefined;
  return "This fine-grained token lacks a permission. `gh auth login`, or a classic token with the repo scope, has them all.";
}

function isRateLimit({ status, headers }: HttpAnswer, reason: string): boolean {
  if (status === 422) return cameTooQuickly(reason);
  return status === 429 || (status === 403 && (announcedWait(headers) !== undefined || /rate limit/i.test(reason)));
}

/** A forge is left alone for as long as this says, and a proxy may send any number. */
const LONGEST_WAIT_SECONDS = 86_400;

function secondsIn(header: string | number | undefined): number | undefined {
  return /^\d+(\.\d+)?$/.test(String(header)) ? Number(header) : undefined;
}

/** Seconds until a rate limit ends, if the headers say. */
export function announcedWait(headers: HttpAnswer["headers"]): number | undefined {
  const retryAfter = String(headers["retry-after"]);
  const date = retryAfter.endsWith(" GMT") ? Date.parse(retryAfter) / 1000 : undefined;
  const end = date || (headers["x-ratelimit-remaining"] === "0" && secondsIn(headers["x-ratelimit-reset"]));
  const wait = secondsIn(retryAfter) ?? (end ? Math.max(0, end - Date.now() / 1000) : undefined);
  return wait && Math.min(wait, LONGEST_WAIT_SECONDS);
}

function whenItResets(seconds: number): string {
  const clock = new Date(Date.now() + seconds * 1000).toTimeString().slice(0, 5);
  return `in ${seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`}, at ${clock}`;
}

function adviceFor({ status, headers }: HttpAnswer, reason: string, address: RepoAddress, login: Login): string {
  const repo = address.name ? `${address.owner}/${address.name}` : address.api;
  const checkApi = `Check \`api\` under [forges."${address.host}"] in ${settingsPath()}.`;
  if (status < 300) return `${address.api} did not answer as an API does. ${checkApi}`;
  if (status < 400) {
    const target = URL.parse(String(headers.location), address.api);
    return `drover does not follow its redirect to ${target?.origin ?? "another address"}. ${checkApi}`;
  }
  if (status === 401) return `The token is wrong or has expired. ${login.renewal}`;
  if (status === 403 && LACKS_GITEA_SCOPE.test(reason)) return `${GITEA_SCOPE_ADVICE} ${login.renewal}`;
  if (status === 403) return `Check that the token's user and scopes allow this on ${repo}.`;
  if (status === 404) return `Check that ${repo} exists and that the token may write to it.`;
  return status >= 500 ? "Try again later." : "";
}

export function rateLimited({ status, headers }: HttpAnswer, { host }: RepoAddress, reason: string): AnswerError {
  const wait = announcedWait(headers) ?? 60;
  const message = `The rate limit of ${host} is used up. Try again when it resets ${whenItResets(wait)}.`;
  return new AnswerError("unavailable", message, status, reason, Math.round(Date.now() + wait * 1000));
}

export function answerError(answer: HttpAnswer, address: RepoAddress, login: Login): AnswerError {
  const { status } = answer;
  const reason = reasonIn(answer.data, login.token);
  if (isRateLimit(answer, reason)) return rateLimited(answer, address, reason);
  const said = `${address.host} answered ${status}${reason && ` (${reason})`}.`;
  const message = `${said} ${tokenAdvice(reason) ?? adviceFor(answer, reason, address, login)}`.trim();
  return new AnswerError(status >= 500 ? "unavailable" : "refused", message, status, reason);
}

/** A field that is missing must never read as "no rule" or "no check". */
export function parsedAnswer<Data>(
  schema: GenericSchema<unknown, Data>,
  data: unknown,
  { host }: RepoAddress,
  asked: string,
): Data {
  // Through the schema's own method, so that posting a status does not load the library.
  const result = schema["~standard"].validate(data);
  if ("value" in result && !result.issues) return result.value;
  const path = "issues" in result ? result.issues?.[0]?.path : undefined;
  const field = path?.map((step) => String(typeof step === "object" ? step.key : step)).join(".");
  const what = field ? `a missing or unexpected "${field}"` : "something unexpected";
  throw new ForgeError(
    "unavailable",
    `${host} answered ${asked} with ${what}. Its version may be one that drover does not know.`,
  );
}
