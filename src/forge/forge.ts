import { DroverError } from "../system/errors.ts";
import type { Progress } from "./progress.ts";
import type { Pulls } from "./pulls.ts";

export type ForgeKind = "github" | "gitea";

/** Where a repository lives. */
export interface RepoAddress {
  kind: ForgeKind;
  /** `github.com`, or the key of the forge's entry in the user's settings. */
  host: string;
  /** The REST API's base URL, without a final slash. */
  api: string;
  owner: string;
  name: string;
}

/** A forge, with no repository in mind. */
export type ForgeHost = Pick<RepoAddress, "kind" | "host" | "api">;

export function identityOf({ host, owner, name }: RepoAddress): string {
  return `${host}/${owner}/${name}`.toLowerCase();
}

export type StatusState = "pending" | "success" | "failure" | "error";

export interface CommitStatus {
  context: string;
  state: StatusState;
  description: string;
}

export type ForgeFailure =
  /** There is no token for this host. */
  | "no-login"
  /** No answer came: offline, a refused connection or a timeout. */
  | "unreachable"
  /** The forge does not have that commit yet. */
  | "unknown-commit"
  /** A 5xx or a rate limit, after retries; a later try may work. */
  | "unavailable"
  /** Any other refusal; trying again will not help. */
  | "refused";

export class ForgeError extends DroverError {
  constructor(
    readonly failure: ForgeFailure,
    message: string,
    /** When a rate limit ends, in epoch milliseconds. */
    readonly retryAt?: number,
  ) {
    super(message);
  }
}

export interface ProtectRequest {
  context: string;
  remove: boolean;
  dryRun: boolean;
}

export interface ProtectResult {
  branch: string;
  change: "added" | "removed" | "none";
}

/** One repository on one forge. Every method throws a `ForgeError` when it fails. */
export interface Forge {
  readonly address: RepoAddress;
  /** Takes one request when it succeeds. The description is cut to what the forge accepts. */
  postStatus(sha: string, status: CommitStatus): Promise<void>;
  /** The newest status of each context. */
  statuses(sha: string): Promise<CommitStatus[]>;
  /** Requires a status on the default branch, or stops requiring it, and leaves every other rule alone. */
  protect(request: ProtectRequest): Promise<ProtectResult>;
  /** Loads the code for pull requests, and sends nothing. */
  pulls(): Promise<Pulls>;
  /** Loads the code for checks, rules and merging, and sends nothing. */
  progress(): Promise<Progress>;
}
