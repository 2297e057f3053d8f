import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { LONGEST_SEARCH, type LogName, type LogPage, type LogPlace } from "../../ops/dashboard/types.ts";
import { download, pathOf, useData } from "./data.ts";

const START: LogPlace = { go: "from", offset: 0 };
const END: LogPlace = { go: "to" };
const FAILURE: LogPlace = { go: "failure" };
/** How near its end the reader has to be for a growing log to be followed. */
const FOLLOW_PIXELS = 40;

/** It is never `disabled`, which would drop the focus. */
function Step({ label, idle, act }: { label: string; idle?: boolean; act: () => void }): VNode {
  return (
    <button type="button" aria-disabled={idle} onClick={() => idle || act()}>
      {label}
    </button>
  );
}

/** The page's text, with its found line set off and the words in that marked. */
function Text({ page: { text, found }, words }: { page: LogPage; words?: string }): VNode {
  if (!found) return <>{text || "The log is empty."}</>;
  const end = found.index + found.length;
  const line = text.slice(found.index, end);
  const at = words ? line.toLowerCase().indexOf(words.toLowerCase()) : 0;
  const length = words?.length ?? 0;
  return (
    <>
      {text.slice(0, found.index)}
      <span class={`found ${words ? "busy" : "bad"}`}>
        {line.slice(0, at)}
        <mark>{line.slice(at, at + length)}</mark>
        {line.slice(at + length)}
      </span>
      {text.slice(end)}
    </>
  );
}

function scrollToPlace(view: HTMLElement, { go }: LogPlace): void {
  const mark = view.querySelector("mark");
  if (mark) view.scrollTo(0, mark.offsetTop - view.clientHeight / 3);
  else view.scrollTo(0, go === "from" ? 0 : view.scrollHeight);
}

function positionOf({ from, to, size }: LogPage): string {
  const kilobytes = (bytes: number): string => Math.round(bytes / 1024).toLocaleString("en");
  return to - from < size ? `${kilobytes(from)} to ${kilobytes(to)} of ${kilobytes(size)} KB` : "";
}

interface LogProps {
  log: LogName;
  title: string;
  failed: boolean;
  growing: boolean;
}

/** One page at a time. It opens at the failure, or else at the end, which it follows while the log grows. */
export function Log({ log, title, failed, growing }: LogProps): VNode {
  // Every move is loaded and scrolled to, even one to the same place, since the log may have grown.
  const [{ place, moves }, setAsked] = useState({ place: failed ? FAILURE : END, moves: 0 });
  const setPlace = (next: LogPlace): void => setAsked({ place: { ...next }, moves: moves + 1 });
  const [words, setWords] = useState("");
  const [saving, setSaving] = useState("");
  const { data, problem } = useData<LogPage>(
    pathOf("log", { ...log, ...place, moves }),
    growing && place.offset === undefined,
  );
  const view = useRef<HTMLPreElement>(null);

  // The last page stays while the next one loads, and when a search finds nothing.
  const missed = data && place.words !== undefined && !data.found;
  const shown = useRef<{ page: LogPage; place: LogPlace }>(null);
  if (data && !missed) shown.current = { page: data, place };
  const { page, place: shownPlace } = shown.current ?? {};

  const following = useRef(true);
  useLayoutEffect(() => {
    if (view.current && shownPlace) scrollToPlace(view.current, shownPlace);
  }, [shownPlace]);
  useLayoutEffect(() => {
    if (view.current && shownPlace?.go === "to" && following.current) scrollToPlace(view.current, shownPlace);
  }, [page]);

  const goTo = (next: LogPlace) => (): void => setPlace(next);
  function search(go: "next" | "previous"): void {
    const found = shownPlace?.words === words ? page?.found : undefined;
    if (words) setPlace({ go, words, offset: go === "next" ? (found?.to ?? 0) : (found?.from ?? page?.size ?? 0) });
  }
  function save(): void {
    setSaving("");
    download(pathOf("log/whole", { ...log }), `${title}.log`).catch(({ message }: Error) => setSaving(message));
  }
  const progress = data ? missed && "No line has that." : place.words !== undefined && "Searching…";

  return (
    <div class="log">
      <div class="buttons">
        <input
          aria-label={`Search the log of ${title}`}
          placeholder="Search the whole log"
          maxLength={LONGEST_SEARCH}
          value={words}
          onInput={({ currentTarget }) => setWords(currentTarget.value)}
          onKeyDown={({ key, shiftKey }) => key === "Enter" && search(shiftKey ? "previous" : "next")}
        />
        <Step label="Previous" idle={!words} act={() => search("previous")} />
        <Step label="Next" idle={!words} act={() => search("next")} />
        <span class="name" role="status">
          {problem || saving || progress}
        </span>
      </div>
      <pre
        ref={view}
        role="log"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          following.current = scrollHeight - scrollTop - clientHeight < FOLLOW_PIXELS;
        }}
      >
        {page ? <Text page={page} words={shownPlace?.words} /> : !problem && "Loading…"}
      </pre>
      <div class="buttons">
        <Step label="Start" act={goTo(START)} />
        <Step label="Earlier" idle={!page || page.from === 0} act={goTo({ go: "to", offset: page?.from })} />
        <Step label="Later" idle={!page || page.to === page.size} act={goTo({ go: "from", offset: page?.to })} />
        <Step label="End" act={goTo(END)} />
        {failed && <Step label="Failure" act={goTo(FAILURE)} />}
        <Step label="Download" act={save} />
        <span class="name">{page && positionOf(page)}</span>
      </div>
    </div>
  );
}
