import { useEffect, useState } from "preact/hooks";
import type { PageReply, PageRequest } from "../../ops/dashboard/types.ts";

const authorization = `Bearer ${new URLSearchParams(location.search).get("token")}`;
const LIVE_MS = 1000;

async function send(path: string, init: RequestInit & { headers?: Record<string, string> } = {}): Promise<Response> {
  const response = await fetch(`/api/${path}`, { ...init, headers: { ...init.headers, authorization } }).catch(() => {
    throw new Error('The dashboard has stopped. Run "drover dashboard" again.');
  });
  if (response.ok || response.status === 304) return response;
  const body = await response.text();
  throw new Error(body.startsWith("{") ? JSON.parse(body).message : body);
}

export async function perform(request: PageRequest): Promise<PageReply> {
  return (await send("do", { method: "POST", body: JSON.stringify(request) })).json();
}

export function pathOf(route: string, query: Record<string, string>): string {
  return `${route}?${new URLSearchParams(query)}`;
}

export interface Loaded<Data> {
  data?: Data;
  problem?: string;
}

/** Loads a route and, if `live`, keeps it up to date while the page is visible. It never returns another route's data. */
export function useData<Data>(path: string | null, live: boolean): Loaded<Data> {
  const [loaded, setLoaded] = useState<Loaded<Data> & { path?: string }>({});
  useEffect(() => {
    if (path === null) return;
    let [isWanted, etag, last] = [true, "", ""];
    async function load(route: string): Promise<void> {
      const response = await send(route, { headers: etag ? { "if-none-match": etag } : {} });
      const text = response.status === 304 ? last : await response.text();
      etag = response.headers.get("etag") ?? etag;
      if (isWanted && text !== last) setLoaded({ path: route, data: JSON.parse(text) });
      last = text;
    }
    void (async () => {
      do {
        if (!document.hidden || !last) {
          await load(path).catch(({ message }: Error) => {
            [etag, last] = ["", ""];
            if (isWanted) setLoaded((old) => ({ ...(old.path === path && old), path, problem: message }));
          });
        }
        await new Promise((resolve) => setTimeout(resolve, LIVE_MS));
      } while (live && isWanted);
    })();
    return () => {
      isWanted = false;
    };
  }, [path, live]);
  return loaded.path === path ? loaded : {};
}
