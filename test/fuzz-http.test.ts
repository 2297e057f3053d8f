// The headers that drover reads itself. `fetch` is a stand-in here, so no address in a header is ever reached.
import { afterEach, expect, mock, spyOn, test } from "bun:test";
import fc from "fast-check";
import { Hono } from "hono";
import { ForgeError } from "../src/forge/forge.ts";
import { announcedWait, answerError } from "../src/forge/http/failures.ts";
import { downloadLog } from "../src/forge/http/log.ts";
import { transport } from "../src/forge/http/transport.ts";
import { askLinear } from "../src/notify/linear-api.ts";
import { RateLimited } from "../src/notify/notifier.ts";
import { PageAccess } from "../src/web/access.ts";
import { madeOf, oneOf, pieces, runs } from "./support/fuzz.ts";

afterEach(() => mock.restore());

const ADDRESS = { host: "a.test", api: "https://a.test/api", owner: "acme", name: "app" };
const LOGIN = { token: "Zq7xK9fWv3Tm", renewal: "" };
const DAY = 86_400_000;
const number = madeOf(pieces("0 1 9 . - , · e e400 0x Infinity NaN 1800000000 000 Jan GMT"), 4);
const someOf = (...names) => fc.dictionary(oneOf(...names), number, { noNullPrototype: true });

test("a wait is read alike in seconds, as a date and as a quota's reset", () => {
  const property = fc.property(fc.nat(3600), (seconds) => {
    const now = spyOn(Date, "now").mockReturnValue(1_800_000_000_000)();
    const end = now + seconds * 1000;
    expect(announcedWait({ "retry-after": String(seconds) })).toBe(seconds);
    expect(announcedWait({ "retry-after": new Date(end).toUTCString() })).toBe(seconds);
    expect(announcedWait({ "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(end / 1000) })).toBe(seconds);
    expect(announcedWait({ "x-ratelimit-remaining": "1", "x-ratelimit-reset": String(end / 1000) })).toBeUndefined();
  });
  fc.assert(property, runs(100));
});

test("no header pauses a forge for more than a day, or garbles what the user is told", () => {
  const headers = someOf("retry-after", "x-ratelimit-remaining", "x-ratelimit-reset", "location");
  const property = fc.property(oneOf(302, 403, 429, 500), headers, (status, headers) => {
    const before = Date.now();
    const { retryAt, message } = answerError({ status, headers, data: {} }, ADDRESS, LOGIN);
    if (status === 429 || retryAt !== undefined) expect(retryAt).toBeWithin(before, Date.now() + DAY + 1);
    if (status === 403 && !/\d/.test(Object.values(headers).join())) expect(retryAt).toBeUndefined();
    expect(message).not.toMatch(/NaN|Infinity|Inval|undefined/);
  });
  fc.assert(property, runs(1000));
});

test("Linear's limit ends at some time, whatever its headers", async () => {
  const quotas = ["requests", "complexity"].flatMap((one) => [`${one}-remaining`, `${one}-reset`]);
  const fetching = spyOn(globalThis, "fetch");
  const property = fc.asyncProperty(
    someOf("retry-after", ...quotas.map((one) => `x-ratelimit-${one}`)),
    async (headers) => {
      fetching.mockResolvedValue(new Response("", { status: 429, headers }));
      const error = await askLinear({ api: ADDRESS.api, ...LOGIN }, "", {}).catch((error) => error);
      expect(error).toBeInstanceOf(RateLimited);
      expect(error.until).toBeGreaterThanOrEqual(0);
    },
  );
  await fc.assert(property, runs(200));
});

test("no redirect takes the token to another origin, leaves https, or goes on for ever", async () => {
  const start = oneOf("", ...pieces("/ // /\\ https:// http:// https: blob:https:// file:// data:"));
  const rest = madeOf(pieces("a.test a.test b.test . @ : :443 :8443 / \\ ? # .. %2f [ ·"), 4);
  const redirect = fc.tuple(oneOf(301, 302, 303, 307, 308), start, rest);
  const fetching = spyOn(globalThis, "fetch");
  const property = fc.asyncProperty(fc.array(redirect, { minLength: 1, maxLength: 3 }), async (redirects) => {
    const asked = [];
    fetching.mockImplementation(async (url, { headers }) => {
      const [status, ...location] = redirects[asked.length % redirects.length];
      asked.push({ url, token: headers.authorization });
      return new Response(null, { status, headers: { location: location.join("") } });
    });
    await transport(ADDRESS.api, { headers: { authorization: LOGIN.token } }, 60_000);
    const error = await downloadLog(new URL(ADDRESS.api), ADDRESS, LOGIN).catch((error) => error);
    expect(error).toBeInstanceOf(ForgeError);
    expect(error.message).toContain("does not follow its redirect");
    expect(asked.length).toBeWithin(2, 13);
    for (const { url, token } of asked) {
      expect(url.protocol).toBe("https:");
      expect(token !== undefined).toBe(url.host === "a.test");
    }
  });
  await fc.assert(property, runs(400));
});

test("the dashboard answers only to its own host, origin and token, each exactly", async () => {
  const access = new PageAccess();
  const app = new Hono().use(access.guard(() => 80)).get("/", ({ text }) => text("open"));
  const own = { host: "localhost:80", origin: "http://localhost:80", authorization: `Bearer ${access.token}` };
  const patch = madeOf(pieces("a 0 . : / @ , .b.test null localhost"), 2);
  const edit = fc.tuple(oneOf(...Object.keys(own)), fc.nat(60), fc.nat(3), patch);
  const property = fc.asyncProperty(edit, async ([name, place, cut, put]) => {
    const at = place % (own[name].length + 1);
    const value = own[name].slice(0, at) + put + own[name].slice(at + cut);
    const { status } = await app.request("/", { headers: { ...own, [name]: value } });
    expect(status).toBe(value === own[name] ? 200 : name === "authorization" ? 401 : 403);
  });
  await fc.assert(property, runs(300));
});
