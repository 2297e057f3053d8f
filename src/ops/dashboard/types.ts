// What the dashboard's server and its page say to each other. It imports nothing, so that both can use it.

export const COLUMNS = ["Needs you", "Working", "Waiting", "Ready to merge", "Done", "Left alone"] as const;
export type Column = (typeof COLUMNS)[number];

/** Knowledge that is older than this shows its age. */
export const OLD_AFTER_MS = 300_000;

export interface Card {
  /** `task:3`, or `host/owner/name#12`. */
  key: string;
  column: Column;
  name: string;
  title: string;
  status: string;
  url: string | null;
  /** Of a task. */
  state?: string;
  checks: "none" | "pending" | "passed" | "failed";
  review: string | null;
  conflicting: boolean;
  /** The user's approval to merge it stands. */
  approved: boolean;
  draft: boolean;
  /** Who has requested changes. */
  objector?: string;
  /** When drover last took a close look at it. */
  lookedAt?: number;
  /** Work is due, and nothing is doing it. */
  stopped: boolean;
  /** Of an open pull request: when all this was last known to be true. */
  seenAt?: number;
  costUsd: number;
}

export interface Board {
  cards: Card[];
  /** How the last try at listing each went. `lookedAt` is when one last worked. */
  forges: { host: string; lookedAt: number | null; triedAt: number; problem: string | null; hidden: string[] }[];
  /** Where a task can be started. */
  repos: { repo: string; workflows: string[] }[];
}

export type Verb = "send" | "accept" | "retry" | "raise" | "cancel" | "discard";

export interface Item {
  id: string;
  kind: string;
  title: string;
  detail?: string;
  /** What has happened, and what drover will do. */
  note?: string;
  draft?: string;
  /** Of a reply: what it answers. Unlike `id`, this outlasts a new comment in the thread. */
  remark?: string;
  /** Of a held change. */
  commit?: string;
  verbs: Verb[];
}

export interface RunSummary {
  id: string;
  kind: string;
  sha: string;
  startedAt: number;
  state: string;
  /** How it ended, in a line, unless that was well. */
  description?: string;
  /** What went wrong outside any check. */
  problem?: string;
  checks: { name: string; outcome: string; startedMs?: number; durationMs: number; reason?: string }[];
  logs: { name: string; title: string; failed: boolean }[];
}

export interface HostedCheckSummary {
  name: string;
  state: string;
  url: string;
  /** The forge's own line on a failure. */
  description?: string;
  step?: string;
  /** What explains a failure, once drover has read the job's log. */
  excerpt?: string;
}

export interface Note {
  id: string;
  path: string;
  line: number;
  severity: string;
  title: string;
  scenario: string;
  fix: string;
}

/** The buttons that can work now. */
export interface Offers {
  /** The plan that Advance would approve. */
  plan?: number;
  /** The commit that Merge or Advance would approve. `isMain`: all is well with it. `notes` say what the press does. */
  commit?: { sha: string; isMain: boolean; stack: boolean; verb: string; notes: string[] };
  withdraw: boolean;
  /** The command that does the same. */
  resume?: string;
  back: boolean;
  /** Say and Drop. */
  steer: boolean;
}

export interface Detail {
  card: Card;
  task: number | null;
  /** The commit that there is to look at. */
  sha: string | null;
  /** The commit on the forge, which alone can be approved. */
  head: string | null;
  /** drover's own commits that are not pushed, newest first. */
  candidates: { sha: string; fate: string }[];
  /** Of a task. `branch` is set once it has a commit, and `answer` while the agent's last turn was only that. */
  about: { request: string; branch: string | null; answer: string | null } | null;
  offers: Offers;
  /** The flags of the user's last command, which an approval on the page takes over. */
  gate: string;
  plan: { id: number; text: string } | null;
  tokens: number;
  estimate: number | null;
  items: Item[];
  hostedChecks: HostedCheckSummary[];
  runs: RunSummary[];
  history: { at: number; text: string }[];
}

export interface DiffFile {
  path: string;
  status: string;
  patch: string;
  /** The patch is too long to send whole. */
  cut: boolean;
}

export interface Diff {
  sha: string;
  /** The commit that it is compared with. */
  since: string;
  /** The branch that it would go into. */
  base?: string;
  files: DiffFile[];
  /** Its difference from the head `after`, which the user knows, or a candidate's own part. No `files`, if git could not tell. */
  news?: { title: string; after?: string; files: DiffFile[] | null };
  findings: Note[];
}

export interface Pushes {
  /** Oldest first. */
  pushes: { at: number; text: string; byDrover: boolean }[];
  /** The forge's record reaches the head. */
  isWhole: boolean;
}

export interface LogName {
  run: string;
  name: string;
}

export const LOG_MOVES = ["from", "to", "failure", "next", "previous"] as const;
export const LONGEST_SEARCH = 200;

/** The page that starts or ends at `offset`, that has the failure, or that has the nearest line with `words`. */
export interface LogPlace {
  go: (typeof LOG_MOVES)[number];
  /** In bytes. Without it, the log's end. */
  offset?: number;
  words?: string;
}

export interface LogPage {
  text: string;
  from: number;
  to: number;
  size: number;
  /** The line that was sought: its bytes in the log, and its characters in `text`. */
  found?: { from: number; to: number; index: number; length: number };
}

export interface Stats {
  days: { day: string; checkMs: number; savedMs: number; costUsd: number }[];
  flakes: { name: string; count: number }[];
}

/** `from`, `plan`, `sha`, `base`, `since` and `gate` say what was on screen, and the server approves nothing else. */
export type PageRequest =
  | { do: "inbox"; id: string; verb: Verb; text?: string; usd?: number }
  | { do: "new"; repo: string; workflow: string; text: string }
  | { do: "say"; task: number; text: string }
  | { do: "advance"; task: number; from: string; plan?: number; sha?: string; base?: string; since?: string }
  | { do: "back" | "drop" | "resume"; task: number }
  | { do: "read"; key: string; sha: string }
  | { do: "merge"; key: string; sha: string; base?: string; since?: string; gate?: string; stack?: boolean }
  | { do: "withdraw" | "follow"; key: string };

/** Names one press of a button. A request that repeats the name gets the first one's answer, and does nothing. */
export const PRESS_HEADER = "idempotency-key";

export interface PageReply {
  message: string;
  /** It says more than that all went well, so it stays until it is closed. */
  stays?: boolean;
  /** It is the answer to an earlier request of the same press. */
  repeated?: boolean;
  /** The card to show next. */
  key?: string;
}

export interface PoolView {
  url: string;
  repos: {
    /** Null on a pool without keys, which serves any. */
    repo: string | null;
    workers: {
      id: string;
      name: string;
      labels: string[];
      slots: number;
      busy: number;
      version: string;
      compatible: boolean;
    }[];
    queues: { labels: string[]; waiting: number; running: number }[];
    saved: { checks: number; ms: number };
    problem?: string;
  }[];
}
