// GraphQL reports most failures with HTTP 200, beside whatever data it did get.
import { ForgeError, type RepoAddress } from "../forge.ts";
import type { Login } from "../login.ts";
import { type Answer, AnswerError, rateLimited, reasonIn } from "./failures.ts";

interface Body<Data> {
  data?: Data | null;
  /** `extensions.code` marks a query that does not fit the server's schema. */
  errors?: { type?: string; extensions?: { code?: string } }[];
}

const REFUSALS = /^(NOT_FOUND|FORBIDDEN|INSUFFICIENT_SCOPES|UNPROCESSABLE|.*PAGINATION.*|MAX_NODE_LIMIT_EXCEEDED)$/;

export function incomplete({ host }: RepoAddress): ForgeError {
  return new ForgeError("unavailable", `${host} left part of its answer out. Try again later.`);
}

/** A node that GitHub hides or fails to load is a null in its list. */
function hasHole(value: unknown): boolean {
  if (Array.isArray(value)) return value.some((item) => item === null || hasHole(item));
  return typeof value === "object" && value !== null && Object.values(value).some(hasHole);
}

export function dataOf<Data>(answer: Answer, address: RepoAddress, login: Login): Data {
  const { data, errors = [] } = answer.data as Body<Data>;
  if (errors.length === 0) {
    if (!data || hasHole(data)) throw incomplete(address);
    return data;
  }
  const reason = reasonIn({ errors }, login.token);
  if (errors.some(({ type = "" }) => type.startsWith("RATE_LIMIT"))) throw rateLimited(answer, address, reason);
  const lasting = errors.some(({ type = "", extensions }) => REFUSALS.test(type) || extensions?.code);
  const message = `${address.host} answered with an error (${reason}).${lasting ? "" : " Try again later."}`;
  throw new AnswerError(lasting ? "refused" : "unavailable", message, answer.status, reason);
}
