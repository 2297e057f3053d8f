import type { ComponentChildren, VNode } from "preact";
import type { Card } from "../../ops/dashboard/types.ts";
import { toneOf } from "./format.ts";

export function Badge({ state, children }: { state: string; children?: ComponentChildren }): VNode {
  return <span class={`badge ${toneOf(state)}`}>{children ?? state.replace(/[_-]/g, " ")}</span>;
}

export function Badges({ card }: { card: Card }): VNode {
  return (
    <>
      {card.state && <span class="badge state">{card.state.toLowerCase()}</span>}
      {card.checks !== "none" && <Badge state={card.checks}>checks {card.checks}</Badge>}
      {card.review && (
        <Badge state={card.review}>
          {card.review === "approve" ? "review passed" : `review: ${card.review.replace("_", " ")}`}
        </Badge>
      )}
      {card.draft && <Badge state="draft" />}
      {card.approved && <Badge state="approve">approved</Badge>}
      {card.conflicting && <Badge state="failed">conflicts</Badge>}
    </>
  );
}

export function Empty({ children }: { children: ComponentChildren }): VNode {
  return <p class="empty">{children}</p>;
}
