import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import type { PageRequest } from "../../ops/dashboard/types.ts";
import { perform } from "./data.ts";
import { go } from "./route.ts";

export const Announce = createContext<(message: string) => void>(() => {});

/** `act` sends a request, announces the answer and returns whether it was carried out. */
export function useAction(): { busy: boolean; act(request: PageRequest): Promise<boolean> } {
  const [busy, setBusy] = useState(false);
  const announce = useContext(Announce);
  async function act(request: PageRequest): Promise<boolean> {
    setBusy(true);
    try {
      const { message, key } = await perform(request);
      announce(message);
      if (key) go({ key });
      return true;
    } catch (error) {
      announce((error as Error).message);
      return false;
    } finally {
      setBusy(false);
    }
  }
  return { busy, act };
}

interface Props {
  request: PageRequest;
  kind?: "primary" | "danger";
  /** Asked first. */
  question?: string;
  children: ComponentChildren;
}

export function ActionButton({ request, kind, question, children }: Props): VNode {
  const { busy, act } = useAction();
  return (
    <button
      type="button"
      class={kind}
      // A disabled button would lose the keyboard's place.
      aria-disabled={busy}
      aria-busy={busy}
      onClick={() => !busy && (!question || confirm(question)) && act(request)}
    >
      {children}
    </button>
  );
}
