import { type ComponentChildren, Fragment, type VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Board } from "../../ops/dashboard/types.ts";
import { Submit, useAction } from "./acting.tsx";
import { forget, keep, recall, useKept } from "./kept.ts";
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

const [REQUEST, PLACE] = ["new task", "new task's place"];

export function NewTaskDialog({ repos, onClose }: { repos: Board["repos"]; onClose(): void }): VNode {
  useKept();
  const choices = repos.flatMap(({ repo, workflows }) =>
    workflows.map((workflow) => ({ repo, workflow, place: `${repo} · ${workflow}` })),
  );
  const choice = choices.find(({ place }) => place === recall(PLACE)) ?? choices[0];
  const text = recall(REQUEST) ?? "";
  const action = useAction();
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (!choice || !(await action.act({ do: "new", repo: choice.repo, workflow: choice.workflow, text }))) return;
    forget(REQUEST, text);
    onClose();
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
            onInput={(event) => keep(REQUEST, event.currentTarget.value)}
          />
          <label for="place">Repository and workflow</label>
          <select id="place" value={choice.place} onChange={(event) => keep(PLACE, event.currentTarget.value)}>
            {choices.map(({ place }) => (
              <option key={place} value={place}>
                {place}
              </option>
            ))}
          </select>
          <Submit action={action} kind="primary">
            Plan it
          </Submit>
        </form>
      ) : (
        <p>
          No repository has opted in. Run <code>drover task enable</code> in one.
        </p>
      )}
    </Dialog>
  );
}
