import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { type PageReply, type PageRequest, PRESS_HEADER } from "../../ops/dashboard/types.ts";
import { keep, recall } from "./kept.ts";

const authorization = `Bearer ${new URLSearchParams(location.search).get("token")}`;
const LIVE_MS = 1000;
const REFRESH_MS = 5000;
const LIVE_TIMEOUT_MS = 10_000;
const LONGEST_PAUSE_MS = 30_000;
/** Before each new try of a request that got no answer. The user hears of it only once these are used up. */
const PAUSES_MS = [200, 600, 1500];
/** The dashboard sends none of these itself: they come from whatever forwards its port. */
const FIRST_GATEWAY_STATUS = 502;
const NO_ANSWER = 'The dashboard does not answer. If it has stopped, run "drover dashboard" again.';

interface Answer {
  status: number;
  text: string;
  etag: string | null;
  tries: number;
}

function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Gives nothing if no try got a whole answer. */
async function send(
  path: string,
  init: RequestInit & { headers: Record<string, string> },
  timeoutMs?: number,
): Promise<Answer | undefined> {
  for (const [at, ms] of [0, ...PAUSES_MS].entries()) {
    if (ms) await pause(ms);
    const signal = timeoutMs ? AbortSignal.timeout(timeoutMs) : undefined;
    try {
      const response = await fetch(`/api/${path}`, { ...init, signal, headers: { ...init.headers, authorization } });
      const [text, etag] = [await response.text(), response.headers.get("etag")];
      if (response.status < FIRST_GATEWAY_STATUS) return { status: response.status, text, etag, tries: at + 1 };
    } catch {
      if (signal?.aborted) break;
    }
  }
  return undefined;
}

function problemIn({ status, text }: Answer): string {
  return text.startsWith("{") ? JSON.parse(text).message : text || `The dashboard answered with status ${status}.`;
}

/**
 * A press keeps its id until it has been answered, through new tries, a second press and a reload. The server
 * carries out each id once, and gives the same answer again.
 */
export async function perform(request: PageRequest): Promise<PageReply> {
  const body = JSON.stringify(request);
  const key = `unanswered ${body}`;
  const earlier = recall(key);
  const id = earlier ?? crypto.randomUUID();
  keep(key, id);
  const answer = await send("do", { method: "POST", body, headers: { [PRESS_HEADER]: id } });
  // Another dashboard has the port now, and knows nothing of what the last one did.
  const isStranger = answer?.status === 401 && (answer.tries > 1 || earlier !== undefined);
  if (!answer || isStranger) {
    const advice = answer
      ? problemIn(answer)
      : "Pressing again is safe, as it is never done twice. If you have to start the dashboard again, look there first.";
    throw new Error(`The dashboard gave no answer, so it is not known whether this was done. ${advice}`);
  }
  keep(key, undefined);
  if (answer.status !== 200) throw new Error(problemIn(answer));
  const reply: PageReply = JSON.parse(answer.text);
  return earlier && reply.repeated
    ? { ...reply, message: `Your earlier press did it, so nothing was done now. ${reply.message}` }
    : reply;
}

export function pathOf(route: string, query: Record<string, string | number | undefined>): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return `${route}?${new URLSearchParams(given)}`;
}

/** Not a link to the route: that would need the token, and a browser notes a file's address in the file. */
export async function download(path: string, fileName: string): Promise<void> {
  const answer = await send(path, { headers: {} });
  if (answer?.status !== 200) throw new Error(answer ? problemIn(answer) : NO_ANSWER);
  const href = URL.createObjectURL(new Blob([answer.text], { type: "text/plain" }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

/** Has the server look at the forges, when that is due, while the page is visible. Gives why it could not. */
export function useRefresh(): string | undefined {
  const [problem, setProblem] = useState<string>();
  useEffect(() => {
    let isAsking = false;
    async function ask(): Promise<void> {
      if (document.hidden || isAsking) return;
      isAsking = true;
      const answer = await send("refresh", { method: "POST", headers: {} });
      isAsking = false;
      // A dashboard that is gone, or is another, is reported by whatever is on screen.
      setProblem(answer && answer.status !== 200 && answer.status !== 401 ? problemIn(answer) : undefined);
    }
    void ask();
    const timer = setInterval(ask, REFRESH_MS);
    document.addEventListener("visibilitychange", ask);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", ask);
    };
  }, []);
  return problem;
}

export interface Loaded<Data> {
  data?: Data;
  /** Why the last try failed. `data` is then what an earlier one gave. */
  problem?: string;
}

export interface Outdated {
  problem: string;
  /** When what is on screen was last known to be true. */
  since: number;
}

/** Told of each route whose data is on screen and can't be kept up to date. It returns how to take that back. */
export const ReportOutdated = createContext<(outdated: Outdated) => () => void>(() => () => {});

/**
 * Loads a route, trying until that succeeds, and, if `live`, keeps it up to date while the page is visible. It never
 * returns another route's data.
 */
export function useData<Data>(path: string | null, live: boolean): Loaded<Data> {
  const [loaded, setLoaded] = useState<Loaded<Data> & { path?: string; since?: number }>({});
  useEffect(() => {
    if (path === null) return;
    let [isWanted, etag, last, since, failures] = [true, "", "", 0, 0];
    async function load(route: string): Promise<void> {
      const headers: Record<string, string> = etag ? { "if-none-match": etag } : {};
      const answer = await send(route, { headers }, live ? LIVE_TIMEOUT_MS : undefined);
      if (!answer) throw new Error(NO_ANSWER);
      if (answer.status !== 200 && answer.status !== 304) throw new Error(problemIn(answer));
      const text = answer.status === 304 ? last : answer.text;
      if (isWanted && text !== last) setLoaded({ path: route, data: JSON.parse(text) });
      [etag, last, since, failures] = [answer.etag ?? etag, text, Date.now(), 0];
    }
    void (async () => {
      do {
        if (!document.hidden || (!last && !failures)) {
          await load(path).catch(({ message: problem }: Error) => {
            [etag, last, failures] = ["", "", failures + 1];
            if (isWanted) setLoaded((old) => ({ ...(old.path === path && old), path, problem, since }));
          });
        }
        // What is loaded once may be costly: a diff can ask the forge for its commit.
        await pause(live ? LIVE_MS : Math.min(LIVE_MS * 2 ** (failures - 1), LONGEST_PAUSE_MS));
      } while (isWanted && (live || failures > 0));
    })();
    return () => {
      isWanted = false;
    };
  }, [path, live]);

  const own = loaded.path === path ? loaded : {};
  const { problem, since } = own;
  const report = useContext(ReportOutdated);
  useEffect(() => (problem && since ? report({ problem, since }) : undefined), [problem, since, report]);
  return own;
}
