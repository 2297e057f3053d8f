import { useEffect, useState } from "preact/hooks";

/** Kept in the address's fragment, so that Back works and a view can be reloaded. */
export interface PageRoute {
  view?: "trends" | "pool";
  key?: string;
  tab?: string;
  /** On the Diff tab, the commit that the user picked. */
  commit?: string;
}

export function hrefOf(route: PageRoute): string {
  return `#${new URLSearchParams(route as Record<string, string>)}`;
}

export function go(route: PageRoute): void {
  location.hash = hrefOf(route);
}

export function useRoute(): PageRoute {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}

/** A forge's or a model's link is followed only if it leads to the web. */
export function webUrl(url: string | null | undefined): string | undefined {
  return url && /^https?:\/\//i.test(url) ? url : undefined;
}
