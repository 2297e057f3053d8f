import type { GenericSchema } from "valibot";
import { parsedAnswer } from "../http/failures.ts";
import type { Gateway, Parameters, Route } from "../http/gateway.ts";
import { FORGE_TRAITS } from "../traits.ts";

export interface Counted<Item> {
  items: Item[];
  /** The server's clock at the first page, in epoch milliseconds, or 0 if it did not say. */
  serverTime: number;
}

/** Takes Gitea's count for the end of a list, which saves asking for an empty page. No verdict rests on it. */
export async function listCounted<Item>(
  gateway: Gateway,
  schema: GenericSchema<unknown, Item[]>,
  route: Route,
  parameters: Parameters,
): Promise<Counted<Item>> {
  const items: Item[] = [];
  let serverTime = 0;
  for (let page = 1; ; page++) {
    const { data, headers } = await gateway.request(route, { ...parameters, ...FORGE_TRAITS.gitea.pageSize, page });
    const more = parsedAnswer(schema, data, gateway.address, route);
    items.push(...more);
    if (page === 1) serverTime = Date.parse(String(headers.date)) || 0;
    if (more.length === 0 || items.length === Number(headers["x-total-count"])) return { items, serverTime };
  }
}
