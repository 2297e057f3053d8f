// How drover knows a report among a pull request's comments.

import { isMarked, marker, markerOf } from "../../forge/markdown.ts";
import type { Comment, Discussion } from "../../forge/pulls.ts";
import type { Status } from "../../store/statuses.ts";
import { digest } from "../../system/hash.ts";

/** A context may hold any text, and a forge ignores its case. */
function kindOf({ context }: Status): string {
  return `checks:${digest(context.toLowerCase()).slice(0, 12)}`;
}

/** The hidden lines that a report starts with: its context, then the commit and the state that it shows. */
export function marksOf(status: Status): string {
  return `${marker(kindOf(status))}\n<!-- ${status.sha} ${status.state} -->`;
}

/** The user's own reports for this status's context, whichever commit they show. */
export function reportsIn({ comments }: Discussion, viewer: string, status: Status): Comment[] {
  return comments.filter((comment) => isMarked(comment, viewer, kindOf(status)));
}

/** By anyone, so it proves nothing about who wrote it. */
export function isAnyReport({ body }: Comment): boolean {
  return /:checks:[\da-f]{12} /.test(markerOf(body));
}
