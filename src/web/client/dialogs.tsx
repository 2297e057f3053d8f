import { type ComponentChildren, Fragment, type VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Board } from "../../ops/dashboard/types.ts";
import { useAction } from "./acting.tsx";
import { KEYS } from "./keys.ts";

function Dialog({ title, onClose, children }: { title: string; onClose(): void; children: ComponentChildren }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
      <button type="button" class="close" aria-label="Close" onClick={() => dialog.current?.close()}>
        ×
      </button>
    </dialog>
  );
}

export function Help({ onClose }: { onClose(): void }): VNode {
  return (
    <Dialog title="Keys" onClose={onClose}>
      <dl>
        {KEYS.map(([key, does]) => (
          <Fragment key={key}>
            <dt>
              <kbd>{key}</kbd>
            </dt>
            <dd>{does}</dd>
          </Fragment>
        ))}
      </dl>
    </Dialog>
  );
}

export function NewTaskDialog({ repos, onClose }: { repos: Board["repos"]; onClose(): void }): VNode {
  const choices = repos.flatMap(({ repo, workflows }) => workflows.map((workflow) => ({ repo, workflow })));
  const [chosen, choose] = useState(0);
  const [text, setText] = useState("");
  const { busy, act } = useAction();
  const choice = choices[chosen];
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (choice && (await act({ do: "new", ...choice, text }))) onClose();
  }
  return (
    <Dialog title="New task" onClose={onClose}>
      {choice ? (
        <form onSubmit={submit}>
          <label for="request">What should be done?</label>
          <textarea
            id="request"
            rows={4}
            required
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
          <label for="place">Repository and workflow</label>
          <select id="place" onChange={(event) => choose(event.currentTarget.selectedIndex)}>
            {choices.map(({ repo, workflow }) => (
              <option key={repo + workflow}>
                {repo} · {workflow}
              </option>
            ))}
          </select>
          <button type="submit" class="primary" disabled={busy}>
            Plan it
          </button>
        </form>
      ) : (
        <p>
          No repository has opted in. Run <code>drover task enable</code> in one.
        </p>
      )}
    </Dialog>
  );
}
