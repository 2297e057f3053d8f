import { type Context as Exchange, Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import * as v from "valibot";
import type { OpContext } from "../ops/context.ts";
import { checked } from "../ops/context.ts";
import { boardVersion, readBoard, readStats } from "../ops/dashboard/board.ts";
import { readDetail } from "../ops/dashboard/detail.ts";
import { diffOf } from "../ops/dashboard/diff.ts";
import { readLogPage, streamLog } from "../ops/dashboard/logs.ts";
import { hasPool, readPoolView } from "../ops/dashboard/pool.ts";
import { pushesOf } from "../ops/dashboard/pushes.ts";
import { Refresher } from "../ops/dashboard/refresh.ts";
import { type Card, LOG_MOVES, LONGEST_SEARCH, type PageReply, PRESS_HEADER } from "../ops/dashboard/types.ts";
import { DroverError, messageOf } from "../system/errors.ts";
import { digest } from "../system/hash.ts";
import { PageAccess } from "./access.ts";
import { Actions, commitId, requestSchema } from "./actions.ts";
import { buildAssets, ICON, pageHtml } from "./page.ts";

const SELF = ["'self'"];
const NONE = ["'none'"];
const POLICY = {
  defaultSrc: NONE,
  scriptSrc: SELF,
  styleSrc: SELF,
  imgSrc: SELF,
  connectSrc: SELF,
  baseUri: NONE,
  formAction: NONE,
  frameAncestors: NONE,
};
const MOST_BODY_BYTES = 1 << 20;

const LOG_NAME = { run: v.string(), name: v.string() };
const LOG_PLACE = {
  go: v.optional(v.picklist(LOG_MOVES), "to"),
  offset: v.optional(v.pipe(v.string(), v.digits(), v.transform(Number))),
  words: v.optional(v.pipe(v.string(), v.maxLength(LONGEST_SEARCH))),
};

function addApi(app: Hono, context: OpContext, actions: Actions): void {
  const withFault = (card: Card): Card => {
    const fault = card.stopped || card.column === "Waiting" ? actions.faults.get(card.key) : undefined;
    // A later look knows better.
    if (!fault || fault.at < (card.lookedAt ?? 0)) return card;
    return { ...card, column: "Needs you", status: `${card.status}. The last try ended with: ${fault.message}` };
  };
  const query = <Entries extends v.ObjectEntries>(
    { req }: Exchange,
    entries: Entries,
  ): v.InferOutput<v.ObjectSchema<Entries, undefined>> => checked(v.object(entries), req.query());

  // The page asks every second, and while nothing has been written that costs one pragma.
  const unlessKnown = (request: Exchange, version: unknown[], read: () => object): Response => {
    const etag = `"${digest(boardVersion(context), version).slice(0, 16)}"`;
    return request.req.header("if-none-match") === etag ? request.body(null, 304) : request.json(read(), 200, { etag });
  };

  app.get("/api/board", (request) =>
    unlessKnown(request, [...actions.faults], () => {
      const board = readBoard(context);
      return { ...board, cards: board.cards.map(withFault) };
    }),
  );
  app.get("/api/detail", (request) => {
    const detail = readDetail(context, query(request, { key: v.string() }).key);
    return request.json({ ...detail, card: withFault(detail.card) });
  });
  app.get("/api/diff", async (request) => {
    const { key, sha } = query(request, { key: v.string(), sha: commitId });
    return request.json(await diffOf(context, key, sha));
  });
  app.get("/api/pushes", async (request) => {
    const { key, sha, after } = query(request, { key: v.string(), sha: commitId, after: v.optional(commitId) });
    return request.json(await pushesOf(context, key, sha, after));
  });
  app.get("/api/log", async (request) =>
    request.json(await readLogPage(context, query(request, LOG_NAME), query(request, LOG_PLACE))),
  );
  app.get("/api/log/whole", (request) => {
    const headers = { "content-type": "text/plain; charset=utf-8", "content-disposition": "attachment" };
    return request.newResponse(new Response(streamLog(context, query(request, LOG_NAME))).body, 200, headers);
  });
  app.get("/api/stats", (request) => unlessKnown(request, [new Date().toDateString()], () => readStats(context)));
  app.get("/api/has-pool", async (request) => request.json(await hasPool()));
  app.get("/api/pool", async (request) => request.json(await readPoolView()));
  // The page sends a press again when the answer is lost, and so may the browser, unasked.
  const presses = new Map<string, Promise<PageReply>>();
  app.post("/api/do", async (request) => {
    const asked = checked(requestSchema, await request.req.json().catch(() => undefined));
    const press = request.req.header(PRESS_HEADER);
    const earlier = press && presses.get(press);
    if (earlier) return request.json({ ...(await earlier), repeated: true });
    const reply = actions.perform(asked);
    if (press) presses.set(press, reply);
    return request.json(await reply);
  });
}

export interface Dashboard {
  url: string;
  /** An address that works once, for handing to a browser. */
  ticketUrl(): string;
  /** Waits for the work that clicks began, which the interrupt cancels. */
  close(): Promise<void>;
}

export async function serveDashboard(port: number, context: OpContext): Promise<Dashboard> {
  const [access, actions, app] = [new PageAccess(), new Actions(context), new Hono()];
  app.use(
    secureHeaders({ contentSecurityPolicy: POLICY, referrerPolicy: "no-referrer", strictTransportSecurity: false }),
  );
  app.use(async (request, next) => {
    request.header("cache-control", "no-store");
    await next();
  });
  app.use(access.guard(() => server.port ?? 0));
  app.onError((error, request) =>
    request.json({ message: messageOf(error) }, error instanceof DroverError ? 409 : 500),
  );
  app.get("/", (request) => request.html(pageHtml(access.token)));
  for (const [name, { type, body }] of Object.entries({ ...(await buildAssets()), "icon.svg": ICON })) {
    app.get(`/${name}`, (request) => request.body(body, 200, { "content-type": type }));
  }
  addApi(app, context, actions);
  // Only a page that is visible asks, so a dashboard that nobody looks at costs no quota.
  const refresher = new Refresher(context);
  app.post("/api/refresh", (request) => refresher.refresh().then(() => request.json({})));

  // Accepting a held change runs its checks before it answers, so a request may take long.
  const server: Bun.Server<undefined> = Bun.serve({
    hostname: "127.0.0.1",
    port,
    fetch: app.fetch,
    idleTimeout: 0,
    maxRequestBodySize: MOST_BODY_BYTES,
    development: false,
  });
  const origin = `http://127.0.0.1:${server.port}`;
  return {
    url: `${origin}/?token=${access.token}`,
    ticketUrl: () => `${origin}/?ticket=${access.issueTicket()}`,
    async close(): Promise<void> {
      await server.stop(true);
      await Promise.all([actions.queue.idle(), refresher.idle()]);
    },
  };
}
