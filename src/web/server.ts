import { type Context, Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import * as v from "valibot";
import { parseWith } from "../config/schema.ts";
import type { SessionOptions } from "../pull/session.ts";
import { storeVersion } from "../store/trends.ts";
import { DroverError, messageOf } from "../system/errors.ts";
import { digest } from "../system/hash.ts";
import { Access } from "./access.ts";
import { Actions, commitId, requestSchema } from "./actions.ts";
import type { Card } from "./api.ts";
import { readBoard, readStats } from "../status/board.ts";
import { diffOf, readDetail } from "./detail.ts";
import { readLog } from "./logs.ts";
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

const offset = v.optional(v.pipe(v.string(), v.digits(), v.transform(Number)));

function parsed<Schema extends v.GenericSchema>(schema: Schema, input: unknown): v.InferOutput<Schema> {
  const result = parseWith(schema, input, "The request");
  if (!result.ok) throw new DroverError(result.problem);
  return result.value;
}

function addApi(app: Hono, actions: Actions): void {
  const withFault = (card: Card): Card => {
    const fault = card.column === "Working" || card.column === "Waiting" ? actions.faults.get(card.key) : undefined;
    return fault ? { ...card, column: "Needs you", status: fault } : card;
  };
  const query = <Entries extends v.ObjectEntries>(
    { req }: Context,
    entries: Entries,
  ): v.InferOutput<v.ObjectSchema<Entries, undefined>> => parsed(v.object(entries), req.query());

  app.get("/api/board", (context) => {
    // The page asks every second, and while nothing has been written that costs one pragma.
    const etag = `"${digest(storeVersion(), [...actions.faults]).slice(0, 16)}"`;
    if (context.req.header("if-none-match") === etag) return context.body(null, 304);
    const board = readBoard();
    return context.json({ ...board, cards: board.cards.map(withFault) }, 200, { etag });
  });
  app.get("/api/detail", (context) => {
    const detail = readDetail(query(context, { key: v.string() }).key);
    return context.json({ ...detail, card: withFault(detail.card) });
  });
  app.get("/api/diff", async (context) => {
    const { key, sha } = query(context, { key: v.string(), sha: commitId });
    return context.json(await diffOf(key, sha));
  });
  app.get("/api/log", (context) => {
    const { run, name, to } = query(context, { run: v.string(), name: v.string(), to: offset });
    return context.json(readLog(run, name, to));
  });
  app.get("/api/stats", (context) => context.json(readStats()));
  app.post("/api/do", async (context) =>
    context.json(await actions.perform(parsed(requestSchema, await context.req.json().catch(() => undefined)))),
  );
}

export interface Dashboard {
  url: string;
  /** An address that works once, for handing to a browser. */
  ticketUrl(): string;
  /** Waits for the work that clicks began, which the interrupt cancels. */
  close(): Promise<void>;
}

export async function serveDashboard(port: number, options: SessionOptions): Promise<Dashboard> {
  const [access, actions, app] = [new Access(), new Actions(options), new Hono()];
  app.use(
    secureHeaders({ contentSecurityPolicy: POLICY, referrerPolicy: "no-referrer", strictTransportSecurity: false }),
  );
  app.use(async (context, next) => {
    context.header("cache-control", "no-store");
    await next();
  });
  app.use(access.guard(() => server.port ?? 0));
  app.onError((error, context) =>
    context.json({ message: messageOf(error) }, error instanceof DroverError ? 409 : 500),
  );
  app.get("/", (context) => context.html(pageHtml(access.token)));
  for (const [name, { type, body }] of Object.entries({ ...(await buildAssets()), "icon.svg": ICON })) {
    app.get(`/${name}`, (context) => context.body(body, 200, { "content-type": type }));
  }
  addApi(app, actions);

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
    close: () => server.stop(true).then(() => actions.queue.idle()),
  };
}
