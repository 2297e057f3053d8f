// A forge numbers each kind of comment separately, so an id holds the kind too.

export type CommentKind = "comment" | "review" | "inline";

export function commentId(kind: CommentKind, number: number | string): string {
  return `${kind}-${number}`;
}

/** The forge's own number, if the id is of that kind. */
export function numberIn(id: string, kind: CommentKind): string | undefined {
  return id.startsWith(`${kind}-`) ? id.slice(kind.length + 1) : undefined;
}
