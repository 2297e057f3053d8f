// GraphQL reports most failures with HTTP 200, beside whatever data it did get.
import { ForgeError, type RepoAddress } from "../forge.ts";
import type { Login } from "../login.ts";
import { AnswerError, cameTooQuickly, type HttpAnswer, rateLimited, reasonIn, tokenAdvice } from "./failures.ts";

export interface Body<Data> {
  data?: Data | null;
  /** `extensions.code` marks a query that does not fit the server's schema. */
  errors?: { type?: string; message?: string; path?: (string | number)[]; extensions?: { code?: string } }[];
}

export type PartialAnswer<Data> = Body<Data> & Pick<HttpAnswer, "headers">;

const REFUSALS = /^(NOT_FOUND|FORBIDDEN|INSUFFICIENT_SCOPES|UNPROCESSABLE|.*PAGINATION.*|MAX_NODE_LIMIT_EXCEEDED)$/;

export function incomplete({ host }: RepoAddress): ForgeError {
  return new ForgeError("unavailable", `${host} left part of its answer out. Try again later.`);
}

/** A node that GitHub hides or fails to load is a null in its list. */
export function hasHole(value: unknown): boolean {
  if (Array.isArray(value)) return value.some((item) => item === null || hasHole(item));
  return typeof value === "object" && value !== null && Object.values(value).some(hasHole);
}

function isLimited(errors: Body<unknown>["errors"] = []): boolean {
  return errors.some(({ type = "" }) => type.startsWith("RATE_LIMIT"));
}

function adviceFor(reason: string): string {
  const outdated = /doesn't exist on type/.test(reason);
  return outdated ? "The server may be too old for drover's work on pull requests." : (tokenAdvice(reason) ?? "");
}

/** Whatever data came, with the errors beside it. Throws when there is none, or on a rate limit. */
export function partOf(answer: HttpAnswer, address: RepoAddress, login: Login): Body<unknown> {
  const body = answer.data as Body<unknown>;
  return body.data && !isLimited(body.errors) ? body : { data: dataOf(answer, address, login) };
}

export function dataOf(answer: HttpAnswer, address: RepoAddress, login: Login): unknown {
  const { data, errors = [] } = answer.data as Body<unknown>;
  if (errors.length === 0) {
    if (!data || hasHole(data)) throw incomplete(address);
    return data;
  }
  const reason = reasonIn({ errors }, login.token);
  if (isLimited(errors) || cameTooQuickly(reason)) throw rateLimited(answer, address, reason);
  const lasting = errors.some(({ type = "", extensions }) => REFUSALS.test(type) || extensions?.code);
  const message = `${address.host} answered with an error (${reason}). ${lasting ? adviceFor(reason) : "Try again later."}`;
  throw new AnswerError(lasting ? "refused" : "unavailable", message.trim(), answer.status, reason);
}
