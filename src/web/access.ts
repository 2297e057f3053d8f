import { timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";

function newToken(): string {
  return crypto.getRandomValues(new Uint8Array(24)).toHex();
}

function matches(given: string | undefined, token: string | undefined): boolean {
  const hashed = (text: string): Uint8Array => Bun.CryptoHasher.hash("sha256", text);
  return given !== undefined && token !== undefined && timingSafeEqual(hashed(given), hashed(token));
}

/** Who may use the dashboard: a page of its own origin that has the token. */
export class PageAccess {
  readonly token = newToken();
  private ticket: string | undefined;

  /** Good for one visit. A browser's command line can be read by other users, so it gets this in place of the token. */
  issueTicket(): string {
    this.ticket = newToken();
    return this.ticket;
  }

  guard(port: () => number): MiddlewareHandler {
    return async ({ req, text, redirect }, next) => {
      const host = req.header("host") ?? "";
      const origin = req.header("origin");
      // Another name for this address means DNS rebinding.
      if (![`127.0.0.1:${port()}`, `localhost:${port()}`].includes(host))
        return text("This host is not the dashboard's.", 403);
      if (origin !== undefined && origin !== `http://${host}`) return text("This origin is not the dashboard's.", 403);
      if (matches(req.query("ticket"), this.ticket)) {
        this.ticket = undefined;
        return redirect(`/?token=${this.token}`);
      }
      const given = req.header("authorization")?.replace(/^Bearer /, "") ?? req.query("token");
      return matches(given, this.token) ? next() : text('Open the address that "drover dashboard" printed.', 401);
    };
  }
}
