// Ways to ask a forge for less.

const AT_ONCE = 8;

/** Asks once for each key, also when callers overlap. A failure is not kept. */
export function once<Key, Value>(known: Map<Key, Promise<Value>>, key: Key, ask: () => Promise<Value>): Promise<Value> {
  const answer =
    known.get(key) ??
    ask().catch((error) => {
      known.delete(key);
      throw error;
    });
  known.set(key, answer);
  return answer;
}

/** Like `Promise.all` over `map`, with only a few calls under way at a time. */
export async function fewAtOnce<Item, Result>(
  items: Item[],
  ask: (item: Item) => Promise<Result>,
  most: number = AT_ONCE,
): Promise<Result[]> {
  const results: Result[] = [];
  const waiting = items.entries();
  const work = async (): Promise<void> => {
    for (const [index, item] of waiting) results[index] = await ask(item);
  };
  await Promise.all(Array.from({ length: most }, work));
  return results;
}
