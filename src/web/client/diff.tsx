import { Fragment, type VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Diff, DiffFile, Note } from "../../ops/dashboard/types.ts";
import { PushesSince } from "./history.tsx";
import { Badge, Empty } from "./parts.tsx";

const OPEN_LINES = 3000;
const KINDS: Record<string, string> = { "+": "added", "-": "removed", " ": "same" };

interface Row {
  at: number;
  kind: string;
  old?: number;
  now?: number;
  text: string;
}

function rowsOf(patch: string): Row[] {
  let [old, now] = [0, 0];
  return (patch ? patch.split("\n") : []).map((text, at) => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (hunk) [old, now] = [Number(hunk[1]), Number(hunk[2])];
    const kind = KINDS[text.charAt(0)];
    if (!kind) return { at, kind: "hunk", text };
    return { at, kind, text, old: kind === "added" ? undefined : old++, now: kind === "removed" ? undefined : now++ };
  });
}

/** Direction marks would make code read differently from how it runs. */
function visible(text: string): string {
  return text.replace(/\p{Bidi_Control}/gu, (mark) => `<U+${mark.charCodeAt(0).toString(16).toUpperCase()}>`);
}

function Finding({ note, placed }: { note: Note; placed?: boolean }): VNode {
  return (
    <div class="finding">
      <p>
        <Badge state={note.severity} /> <strong>{note.title}</strong>{" "}
        <span class="name">{placed ? note.id : `${note.path}:${note.line}`}</span>
      </p>
      <p>{note.scenario}</p>
      <p>
        <strong>Fix:</strong> {note.fix}
      </p>
    </div>
  );
}

function File({ file, notes, startsOpen }: { file: DiffFile; notes: Note[]; startsOpen: boolean }): VNode {
  const [open, setOpen] = useState(startsOpen);
  const rows = useMemo(() => (open ? rowsOf(file.patch) : []), [open, file]);
  return (
    <details class="file" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code>{visible(file.path)}</code> <span class="name">{file.status}</span>
        {file.cut && <Badge state="pending">too long to show whole</Badge>}
      </summary>
      {open &&
        notes
          .filter(({ line }) => !rows.some(({ now }) => now === line))
          .map((note) => <Finding key={note.id} note={note} />)}
      {rows.map(({ at, kind, old, now, text }) => (
        <Fragment key={at}>
          <div class={`line ${kind}`}>
            <span aria-hidden="true">{old}</span>
            <span>{now}</span>
            <code>{visible(text)}</code>
          </div>
          {notes
            .filter(({ line }) => line === now)
            .map((note) => (
              <Finding key={note.id} note={note} placed />
            ))}
        </Fragment>
      ))}
    </details>
  );
}

function Files({ files, findings, room }: { files: DiffFile[]; findings: Note[]; room: number }): VNode {
  const paths = new Set(files.map(({ path }) => path));
  let left = room;
  return (
    <>
      {findings
        .filter(({ path }) => !paths.has(path))
        .map((note) => (
          <Finding key={note.id} note={note} />
        ))}
      {files.map((file) => {
        const notes = findings.filter(({ path }) => path === file.path);
        const lines = file.patch.split("\n").length;
        const fits = lines <= left;
        if (fits) left -= lines;
        return <File key={file.path} file={file} notes={notes} startsOpen={fits || notes.length > 0} />;
      })}
    </>
  );
}

/** What is new comes first. The whole change is always there too, because that is what an approval is of. */
export function DiffView({ cardKey, diff }: { cardKey: string; diff: Diff }): VNode {
  const { sha, base, files, news, findings } = diff;
  const room = news ? OPEN_LINES / 2 : OPEN_LINES;
  return (
    <div key={sha}>
      {news && (
        <section class="news" aria-label="What is new">
          <h3>{news.title}</h3>
          {news.after && <PushesSince cardKey={cardKey} sha={sha} after={news.after} />}
          {news.files === null && <p>drover's copy of the repository cannot compare the two.</p>}
          {news.files?.length === 0 && <p>Its own changes are the same.</p>}
          <Files files={news.files ?? []} findings={[]} room={room} />
        </section>
      )}
      <section aria-label="The whole change">
        {news && <h3>The whole change</h3>}
        {files.length === 0 && <Empty>This commit has nothing that {base ?? "its base"} lacks.</Empty>}
        <Files files={files} findings={findings} room={room} />
      </section>
    </div>
  );
}
