import { render, type VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Board } from "../../ops/dashboard/types.ts";
import { BoardView } from "./board.tsx";
import { useData } from "./data.ts";
import { DetailView } from "./detail.tsx";
import { Help, NewTaskDialog } from "./dialogs.tsx";
import { Freshness, useAgeing } from "./freshness.tsx";
import { useKeys } from "./keys.ts";
import { Notices, OutdatedNotice } from "./notices.tsx";
import { PoolPage } from "./pool.tsx";
import { go, hrefOf, useRoute } from "./route.ts";
import { TrendsView } from "./trends.tsx";

function App(): VNode {
  const route = useRoute();
  const { data: board, problem } = useData<Board>("board", true);
  const hasPool = useData<boolean>("has-pool", false).data;
  const [search, setSearch] = useState("");
  const [dialog, openDialog] = useState<"new" | "help">();
  const lastKey = useRef<string | undefined>(undefined);
  lastKey.current = route.key ?? lastKey.current;
  useKeys(route, openDialog);
  useAgeing();
  const waiting = board?.cards.filter(({ column }) => column === "Needs you").length;
  document.title = waiting ? `(${waiting}) drover` : "drover";
  const close = (): void => openDialog(undefined);

  function find(text: string): void {
    setSearch(text);
    if (route.key || route.view) go({});
  }

  return (
    <>
      <header class="top">
        <h1>
          <img src={`/icon.svg${location.search}`} alt="" width={24} height={24} /> drover
        </h1>
        <nav class="tabs" aria-label="Pages">
          <a href={hrefOf({})} aria-current={route.view ? undefined : "page"}>
            Board
          </a>
          <a href={hrefOf({ view: "trends" })} aria-current={route.view === "trends" ? "page" : undefined}>
            Trends
          </a>
          {hasPool && (
            <a href={hrefOf({ view: "pool" })} aria-current={route.view === "pool" ? "page" : undefined}>
              Pool
            </a>
          )}
        </nav>
        <input
          type="search"
          aria-label="Search"
          placeholder="Search  /"
          value={search}
          onInput={(event) => find(event.currentTarget.value)}
          onKeyDown={({ key }) => key === "Escape" && setSearch("")}
        />
        <button type="button" class="primary" onClick={() => openDialog("new")}>
          New task
        </button>
        <button type="button" aria-label="Keys" onClick={() => openDialog("help")}>
          ?
        </button>
      </header>
      <main>
        <OutdatedNotice />
        <Freshness forges={board?.forges ?? []} />
        {problem && !board && (
          <p class="panel item" role="alert">
            {problem}
          </p>
        )}
        {route.view === "trends" && <TrendsView />}
        {route.view === "pool" && <PoolPage />}
        {route.key && <DetailView cardKey={route.key} tab={route.tab} />}
        {board && !route.view && !route.key && (
          <BoardView cards={board.cards} search={search} lastKey={lastKey.current} />
        )}
      </main>
      {dialog === "help" && <Help onClose={close} />}
      {dialog === "new" && <NewTaskDialog repos={board?.repos ?? []} onClose={close} />}
    </>
  );
}

render(
  <Notices>
    <App />
  </Notices>,
  document.body,
);
