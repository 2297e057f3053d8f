import { Fragment, type VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Diff, Note } from "../../ops/dashboard/types.ts";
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

function File({ file, notes, startsOpen }: { file: Diff["files"][number]; notes: Note[]; startsOpen: boolean }): VNode {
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

export function DiffView({ diff }: { diff: Diff }): VNode {
  if (diff.files.length === 0) return <Empty>This commit changes nothing.</Empty>;
  const paths = new Set(diff.files.map(({ path }) => path));
  let room = OPEN_LINES;
  return (
    <div key={diff.sha}>
      {diff.findings
        .filter(({ path }) => !paths.has(path))
        .map((note) => (
          <Finding key={note.id} note={note} />
        ))}
      {diff.files.map((file) => {
        const notes = diff.findings.filter(({ path }) => path === file.path);
        const lines = file.patch.split("\n").length;
        const fits = lines <= room;
        if (fits) room -= lines;
        return <File key={file.path} file={file} notes={notes} startsOpen={fits || notes.length > 0} />;
      })}
    </div>
  );
}
