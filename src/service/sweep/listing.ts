import type { Settings } from "../../config/settings.ts";
import { listMyPulls } from "../../forge/connect.ts";
import { ForgeError, type ForgeHost, type RepoAddress } from "../../forge/forge.ts";
import { isChosen, knownHosts } from "../../forge/hosts.ts";
import type { ListedPull, ListingMemos, PullListing } from "../../forge/listing.ts";
import { allSummaries, isOpen } from "../../pull/stored.ts";
import { type ForgeHealth, noteTries } from "../../status/freshness.ts";
import { usedRepos } from "../../store/pulls.ts";
import type { Store } from "../../store/store.ts";
import { DAY_MS } from "../../system/time.ts";

export interface Filter {
  sinceMs: number;
  owners: string[];
  /** `owner/name`. */
  repos: string[];
  /** Forges that are not to be asked this time. */
  skippedHosts?: string[];
}

export interface Listing {
  pulls: ListedPull[];
  /** The URLs of some that are open, and too old to be listed. */
  older: string[];
  /** The hosts that listed all that they will, so that a pull request which is missing is worth asking for. */
  answered: string[];
  problems: string[];
  /** What a token is not shown. The rest was listed, so this is no failure. */
  hidden: string[];
  /** Set when every forge is paused, to when the first resumes. */
  retryAt?: number;
}

export function passes({ owners, repos }: Pick<Filter, "owners" | "repos">, { owner, name }: RepoAddress): boolean {
  const has = (names: string[], wanted: string): boolean =>
    names.some((given) => given.toLowerCase() === wanted.toLowerCase());
  return owners.length + repos.length === 0 || has(owners, owner) || has(repos, `${owner}/${name}`) || has(repos, name);
}

export function memosFor({ memos }: Store, dryRun: boolean): ListingMemos {
  return dryRun ? { get: memos.get, set: () => {} } : memos;
}

export function pausedUntil(store: Store, host: string): number | undefined {
  const until = store.memos.get<number>(`paused:${host}`);
  return until !== undefined && until > Date.now() ? until : undefined;
}

export function requireUnpaused(store: Store, host: string): void {
  const paused = pausedUntil(store, host);
  if (!paused) return;
  const time = new Date(paused).toTimeString().slice(0, 5);
  throw new ForgeError("unavailable", `${host} is paused until its rate limit resets, at ${time}.`);
}

/** A forge whose quota has run out is left alone until it resets, by every process. */
export function noteRateLimit(store: Store, host: string, error: unknown): void {
  if (error instanceof ForgeError && error.retryAt) store.memos.keep(`paused:${host}`, error.retryAt);
}

/** A page that is too heavy costs ten seconds and a penalty, so the full size is tried again only after a day. */
async function listInPagesThatWork(memos: ListingMemos, forge: ForgeHost, since: number): Promise<PullListing> {
  const key = `page-size:${forge.host}`;
  const last = memos.get<{ size: number; at: number }>(key);
  const pageSize = last && Date.now() - last.at < DAY_MS ? last.size : undefined;
  const listing = await listMyPulls(forge, since, { pageSize, memos });
  if (listing.pageSize) memos.set(key, { size: listing.pageSize, at: Date.now() });
  return listing;
}

/** `used` saves reading every summary for a forge that has none. */
function hasOpenPulls(store: Store, used: string[], host: string): boolean {
  return (
    used.some((repo) => repo.startsWith(`${host}/`)) &&
    allSummaries(store).some((one) => one.address.host === host && isOpen(one))
  );
}

/** The user's open pull requests on every forge. One forge's trouble does not hide the others'. */
export async function listEverywhere(
  store: Store,
  settings: Settings,
  filter: Filter,
  dryRun: boolean,
): Promise<Listing> {
  const listing: Listing = { pulls: [], older: [], answered: [], problems: [], hidden: [] };
  const withLogin: string[] = [];
  const tries: Omit<ForgeHealth, "lookedAt">[] = [];
  const [triedAt, used, { skippedHosts = [] }] = [Date.now(), usedRepos(store), filter];
  const memos = memosFor(store, dryRun);
  const listHost = async (forge: ForgeHost): Promise<void> => {
    const { host } = forge;
    try {
      requireUnpaused(store, host);
      const {
        pulls,
        complete,
        older = [],
        hidden = [],
      } = await listInPagesThatWork(memos, forge, Date.now() - filter.sinceMs);
      tries.push({ host, triedAt, problem: null, hidden });
      listing.hidden.push(...hidden);
      listing.pulls.push(...pulls.filter(({ address }) => passes(filter, address)));
      listing.older.push(...older);
      // What is hidden stays so, and waiting for a complete listing would be in vain.
      if (complete || hidden.length > 0) listing.answered.push(host);
    } catch (error) {
      if (!(error instanceof ForgeError)) throw error;
      const isUnwanted = error.failure === "no-login" && !isChosen(host, settings);
      if (!isUnwanted || hasOpenPulls(store, used, host))
        tries.push({ host, triedAt, problem: error.message, hidden: [] });
      if (isUnwanted) return;
      if (!dryRun) noteRateLimit(store, host, error);
      listing.problems.push(error.message);
    }
    withLogin.push(host);
  };
  const hosts = knownHosts(settings, used);
  await Promise.all(hosts.filter(({ host }) => !skippedHosts.includes(host)).map(listHost));
  if (!dryRun)
    noteTries(
      store,
      tries,
      skippedHosts.filter((one) => hosts.some(({ host }) => host === one)),
    );
  if (withLogin.length === 0)
    listing.problems.push('There is no forge login. Run "gh auth login", or add a forge to your settings.');
  const pauses = withLogin.map((host) => pausedUntil(store, host) ?? 0);
  return { ...listing, retryAt: (pauses.length > 0 && Math.min(...pauses)) || undefined };
}
