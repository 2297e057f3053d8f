import type { ComponentChildren, VNode } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { PageRequest } from "../../ops/dashboard/types.ts";
import { perform } from "./data.ts";
import { Announce } from "./notices.tsx";
import { go } from "./route.ts";

/** A card follows a refusal within a poll or two, and may then take the button away before anyone has read why. */
const READING_MS = 3000;

interface Action {
  busy: boolean;
  /** Why the last request failed. */
  problem?: string;
  /** Sends a request, unless one is under way, announces the answer and returns whether it was carried out. */
  act(request: PageRequest): Promise<boolean>;
}

/** A problem belongs to `subject`. If that leaves the page before it could be read, it is announced instead. */
export function useAction(subject = ""): Action {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  const announce = useContext(Announce);
  const now = useRef<{ busy?: boolean; subject?: string; failed?: { text: string; at: number } }>({}).current;
  useLayoutEffect(() => {
    Object.assign(now, { subject, failed: undefined });
    setProblem(undefined);
    return () => {
      now.subject = undefined;
      if (now.failed && Date.now() - now.failed.at < READING_MS) announce({ text: now.failed.text, stays: true });
    };
  }, [now, subject, announce]);

  async function act(request: PageRequest): Promise<boolean> {
    if (now.busy) return false;
    Object.assign(now, { busy: true, failed: undefined });
    setBusy(true);
    setProblem(undefined);
    announce(undefined);
    try {
      const { message, stays, key } = await perform(request);
      announce({ text: message, stays });
      if (key) go({ key });
      return true;
    } catch (error) {
      const text = (error as Error).message;
      now.failed = { text, at: Date.now() };
      if (now.subject === subject) setProblem(text);
      else announce({ text, stays: true });
      return false;
    } finally {
      now.busy = false;
      setBusy(false);
    }
  }
  return { busy, problem, act };
}

function Problem({ text }: { text?: string }): VNode | null {
  return text ? (
    <p class="problem" role="alert">
      {text}
    </p>
  ) : null;
}

/** A form's button, and why its last press failed. */
export function Submit({ action, kind, children }: { action: Action } & Pick<Props, "kind" | "children">): VNode {
  return (
    <>
      <button type="submit" class={kind} aria-disabled={action.busy} aria-busy={action.busy}>
        {children}
      </button>
      <Problem text={action.problem} />
    </>
  );
}

interface Props {
  request: PageRequest;
  kind?: "primary" | "danger";
  /** Asked first. */
  question?: string;
  /** Called once it has been carried out. */
  onDone?(): void;
  children: ComponentChildren;
}

export function ActionButton({ request, kind, question, onDone, children }: Props): VNode {
  const { busy, problem, act } = useAction(JSON.stringify({ ...request, text: undefined }));
  async function press(): Promise<void> {
    if (!busy && (!question || confirm(question)) && (await act(request))) onDone?.();
  }
  return (
    <>
      <button
        type="button"
        class={kind}
        // A disabled button would lose the keyboard's place.
        aria-disabled={busy}
        aria-busy={busy}
        onClick={press}
      >
        {children}
      </button>
      <Problem text={problem} />
    </>
  );
}
