import { Octokit } from "@octokit/core";
import type { GenericSchema } from "valibot";
import { mask, withTexts } from "../../config/mask.ts";
import type { RepoAddress } from "../forge.ts";
import { forgetLogin, type Login } from "../login.ts";
import { markerOf } from "../markdown.ts";
import { FORGE_TRAITS } from "../traits.ts";
import { type KeptAnswers, keptInMemory, keptOrNew } from "./etags.ts";
import { answerError, type HttpAnswer, parsedAnswer, unreachable } from "./failures.ts";
import type { PartialAnswer } from "./graphql.ts";
import { AT_ONCE, type Patience, patienceFor, sendPatiently, UNQUEUED } from "./patience.ts";
import { transport } from "./transport.ts";

/** A method and a path, such as `GET /repos/{owner}/{repo}`. The gateway fills in `owner` and `repo`. */
export type Route = `${"GET" | "POST" | "PUT" | "PATCH" | "DELETE"} /${string}`;
export type Parameters = Record<string, unknown>;

/** Asked for again and again, and seldom changed. */
const KEPT: ReadonlySet<Route> = new Set([
  "GET /user",
  "GET /repos/{owner}/{repo}",
  "GET /repos/{owner}/{repo}/pulls/{number}",
  "GET /repos/{owner}/{repo}/rules/branches/{branch}",
  "GET /repos/{owner}/{repo}/git/matching-refs/{ref}",
  "GET /repos/{owner}/{repo}/branches/{branch}",
  "GET /repos/{owner}/{repo}/branches/{branch}/protection",
] as const);

function isJson({ status, data }: HttpAnswer): boolean {
  return status === 204 || (typeof data === "object" && data !== null && !(data instanceof ArrayBuffer));
}

/** The fields that people read. The others name things, and have to stay as they are. */
const PROSE = ["title", "body", "description", "message"];

function withoutSecrets(parameters: Parameters, { token }: Login): Parameters {
  const change = (text: string): string => {
    const marker = markerOf(text);
    return marker + mask(text.slice(marker.length), [token]);
  };
  return withTexts(parameters, change, PROSE);
}

/** The API of one repository, on either forge. Whatever goes wrong becomes a `ForgeError`. */
export class Gateway {
  private readonly client: Octokit;

  constructor(
    readonly address: RepoAddress,
    private readonly login: Login,
    private readonly kept: KeptAnswers = keptInMemory(),
  ) {
    this.client = new Octokit({ baseUrl: address.api, auth: login.token, userAgent: "drover" });
  }

  /** The usual way to ask. An answer that is kept costs no quota the next time, unless it has changed. */
  request(route: Route, parameters: Parameters = {}, keep: boolean = KEPT.has(route)): Promise<HttpAnswer> {
    const patience = patienceFor(this.address, route.slice(0, route.indexOf(" ")));
    if (!keep) return this.send(route, parameters, patience);
    const { api, owner, name } = this.address;
    const key = `answer ${JSON.stringify([api, route, route.includes("{repo}") && [owner, name], parameters])}`;
    return keptOrNew((conditions) => this.send(route, { ...parameters, ...conditions }, patience), this.kept, key);
  }

  /** A request whose answer is used. */
  async read<Data>(schema: GenericSchema<unknown, Data>, route: Route, parameters: Parameters = {}): Promise<Data> {
    return parsedAnswer(schema, (await this.request(route, parameters)).data, this.address, route);
  }

  /** GitHub only. Gives whole data or throws. A mutation is a write: it waits its turn and is not repeated. */
  async graphql<Data>(schema: GenericSchema<unknown, Data>, query: string, variables: Parameters = {}): Promise<Data> {
    const [answer, { dataOf }] = await Promise.all([this.query(query, variables), import("./graphql.ts")]);
    return parsedAnswer(schema, dataOf(answer, this.address, this.login), this.address, "a GraphQL query");
  }

  /** GitHub only. For a caller that can use part of an answer, and can tell which part is missing. */
  async partialGraphql<Data>(
    schema: GenericSchema<unknown, Data>,
    query: string,
    variables: Parameters,
  ): Promise<PartialAnswer<Data>> {
    const [answer, { partOf }] = await Promise.all([this.query(query, variables), import("./graphql.ts")]);
    const { data, errors } = partOf(answer, this.address, this.login);
    return { data: parsedAnswer(schema, data, this.address, "a GraphQL query"), errors, headers: answer.headers };
  }

  /** An Actions job's log. Empty when it has expired or there is none. */
  async jobLog(job: string | number): Promise<string> {
    const { api, owner, name } = this.address;
    const { downloadLog } = await import("./log.ts");
    return downloadLog(new URL(`${api}/repos/${owner}/${name}/actions/jobs/${job}/logs`), this.address, this.login);
  }

  /** One brief attempt, at once. */
  attempt(route: Route, parameters: Parameters = {}): Promise<HttpAnswer> {
    return this.send(route, parameters, AT_ONCE);
  }

  async readAtOnce<Data>(schema: GenericSchema<unknown, Data>, route: Route): Promise<Data> {
    return parsedAnswer(schema, (await this.attempt(route)).data, this.address, route);
  }

  /** For a write that is harmless to repeat or to give up on, and must not wait its turn. */
  repeatUnqueued(route: Route, parameters: Parameters = {}): Promise<HttpAnswer> {
    return this.send(route, parameters, UNQUEUED);
  }

  /** The items of every page. `page` is the schema of an answer, and gives its items. */
  async list<Item>(
    page: GenericSchema<unknown, Item[]>,
    route: Route,
    parameters: Parameters = {},
    keep?: boolean,
  ): Promise<Item[]> {
    const { pageSize, linksPages } = FORGE_TRAITS[this.address.kind];
    const all: Item[] = [];
    for (let number = 1; ; number++) {
      const { data, headers } = await this.request(route, { ...parameters, ...pageSize, page: number }, keep);
      const items = parsedAnswer(page, data, this.address, route);
      all.push(...items);
      if (items.length === 0 || (linksPages && !String(headers.link).includes('rel="next"'))) return all;
    }
  }

  private query(query: string, variables: Parameters): Promise<HttpAnswer> {
    const writes = /^\s*mutation\b/.test(query);
    // Enterprise Server has REST at /api/v3 and GraphQL at /api/graphql.
    const baseUrl = this.address.api.replace(/\/v3$/, "");
    // Some Enterprise Servers hide `mergeStateStatus` without this.
    const headers = { accept: "application/vnd.github.merge-info-preview+json" };
    const parameters = { baseUrl, headers, data: { query, variables } };
    return this.send("POST /graphql", parameters, patienceFor(this.address, writes ? "POST" : "GET"));
  }

  private async send(route: Route, parameters: Parameters, patience: Patience): Promise<HttpAnswer> {
    const { limitMs } = patience;
    const { owner, name: repo } = this.address;
    // Octokit would send parameters that the path does not use as a query.
    const filled = {
      ...(route.includes("{owner}") && { owner }),
      ...(route.includes("{repo}") && { repo }),
      ...(route.startsWith("GET") ? parameters : withoutSecrets(parameters, this.login)),
      request: { fetch: (url: string, init: RequestInit) => transport(url, init, limitMs) },
    };
    const once = (): Promise<HttpAnswer> =>
      this.client.request(route as string, filled).catch((error) => {
        if (!error.response) throw unreachable(error, this.address, limitMs);
        return error.response;
      });
    const answer = await sendPatiently(once, patience);
    if (answer.status === 401) forgetLogin(this.address.host);
    if (answer.status >= 300 || !isJson(answer)) throw answerError(answer, this.address, this.login);
    return answer;
  }
}
