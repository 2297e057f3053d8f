import type { ComponentChildren, VNode } from "preact";
import { type Card, OLD_AFTER_MS } from "../../ops/dashboard/types.ts";
import { ago, toneOf } from "./format.ts";

export function Badge({ state, children }: { state: string; children?: ComponentChildren }): VNode {
  return <span class={`badge ${toneOf(state)}`}>{children ?? state.replace(/[_-]/g, " ")}</span>;
}

/** As data, so that Search finds the words that are on screen. */
export function badgesOf(card: Card): { tone: string; text: string }[] {
  const { state, checks, review, draft, approved, objector, conflicting, seenAt = Date.now() } = card;
  return [
    state && { tone: "state", text: state.toLowerCase() },
    checks !== "none" && { tone: toneOf(checks), text: `checks ${checks}` },
    review && {
      tone: toneOf(review),
      text: review === "approve" ? "review passed" : `review: ${review.replace("_", " ")}`,
    },
    draft && { tone: toneOf("draft"), text: "draft" },
    approved && { tone: "good", text: "merge approved" },
    objector && { tone: "bad", text: "changes requested" },
    conflicting && { tone: "bad", text: "conflicts" },
    Date.now() - seenAt > OLD_AFTER_MS && { tone: "busy", text: `seen ${ago(seenAt)}` },
  ].flatMap((badge) => badge || []);
}

export function Badges({ card }: { card: Card }): VNode {
  return (
    <>
      {badgesOf(card).map(({ tone, text }) => (
        <span key={text} class={`badge ${tone}`}>
          {text}
        </span>
      ))}
    </>
  );
}

export function Empty({ children }: { children: ComponentChildren }): VNode {
  return <p class="empty">{children}</p>;
}

export function Plot({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section class="panel plot">
      <h2>{title}</h2>
      {children}
    </section>
  );
}
