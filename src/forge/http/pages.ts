import * as v from "valibot";

/** A page whose items are under a key. Gitea gives null for none, but the key must be there. */
export function itemsUnder<Item>(key: string, item: v.GenericSchema<unknown, Item>): v.GenericSchema<unknown, Item[]> {
  return v.pipe(
    v.object({ [key]: v.nullable(v.array(item)) }),
    v.transform((page) => page[key] ?? []),
  );
}
