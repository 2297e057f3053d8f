import { store } from "./store.ts";

/** Stores what drover last saw of a pull request. */
export function saveView<View extends { repo: string; number: number }>(view: View): void {
  store().run("INSERT OR REPLACE INTO pulls VALUES (?, ?, ?, ?)", [
    view.repo,
    view.number,
    JSON.stringify(view),
    Date.now(),
  ]);
}

export function findView<View>(repo: string, number: number): View | undefined {
  const row = store()
    .query<{ view: string }, [string, number]>("SELECT view FROM pulls WHERE repo = ? AND number = ?")
    .get(repo, number);
  return row ? JSON.parse(row.view) : undefined;
}

export function allViews<View>(): View[] {
  const rows = store().query<{ view: string }, []>("SELECT view FROM pulls ORDER BY repo, number").all();
  return rows.map(({ view }) => JSON.parse(view));
}
