// How worth reading the reviews of real changes were.
import { blocks } from "../src/review/findings.ts";
import type { Labels } from "./label.ts";
import type { Review } from "./review.ts";

export interface Labelled {
  /** A later fix names or blames it. */
  isBlamed: boolean;
  review: Pick<Review, "findings" | "dropped">;
  labels: Labels;
}

export interface Share {
  count: number;
  of: number;
}

export interface Measures {
  duplicatesShown: Share;
  medianShown: number | null;
  medianReported: number | null;
  defectsFound: Share;
  foundAndShown: Share;
  cleanBlocked: Share;
  cleanBlockedUnscored: Share;
  faultyStillBlocked: Share;
}

function shareOf<Item>(items: Item[], counts: (item: Item) => boolean): Share {
  return { count: items.filter(counts).length, of: items.length };
}

function median(values: number[]): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[Math.ceil(sorted.length / 2) - 1], sorted[Math.floor(sorted.length / 2)]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}

export function shownIn({ review }: Labelled): string[] {
  return review.findings.filter(({ folded }) => !folded).map(({ id }) => id);
}

/** Those that repeat one which is shown too. */
function repeatsIn(one: Labelled): number {
  const shown = shownIn(one);
  return new Set(one.labels.duplicates.flatMap((ids) => shown.filter((id) => ids.includes(id)).slice(1))).size;
}

export function wasFound({ review, labels }: Labelled): boolean {
  return [...review.findings, ...review.dropped].some(({ id }) => labels.matches.includes(id));
}

export function wasShown(one: Labelled): boolean {
  return shownIn(one).some((id) => one.labels.matches.includes(id));
}

export function measure(all: Labelled[]): Measures {
  const faulty = all.filter(({ isBlamed, labels }) => isBlamed && labels.isDefect);
  const clean = all.filter(({ isBlamed }) => !isBlamed);
  const isBlocked = ({ review }: Labelled): boolean => review.findings.some(blocks);
  const blocksUnscored = ({ review }: Labelled): boolean =>
    review.findings.some(({ severity }) => blocks({ severity }));
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
  const shown = all.map((one) => shownIn(one).length);
  const reported = all.map(({ review }) =>
    sum([...review.findings, ...review.dropped].map(({ duplicates = [] }) => 1 + duplicates.length)),
  );
  return {
    duplicatesShown: { count: sum(all.map(repeatsIn)), of: sum(shown) },
    medianShown: median(shown),
    medianReported: median(reported),
    defectsFound: shareOf(faulty, wasFound),
    foundAndShown: shareOf(faulty.filter(wasFound), wasShown),
    cleanBlocked: shareOf(clean, isBlocked),
    cleanBlockedUnscored: shareOf(clean, blocksUnscored),
    faultyStillBlocked: shareOf(faulty.filter(blocksUnscored), isBlocked),
  };
}
