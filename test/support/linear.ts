import { buildSchema, GraphQLError, graphql } from "graphql";
import { addSettings } from "./slack.ts";

// The part of Linear's schema that drover uses.
const schema = buildSchema(`
  input IDComparator { eq: ID }
  input StringComparator { eqIgnoreCase: String }
  input TeamFilter { id: IDComparator, key: StringComparator, name: StringComparator, or: [TeamFilter!] }
  input IssueFilter { id: IDComparator }
  input CommentFilter { id: IDComparator }
  input IssueCreateInput { id: String, teamId: String!, title: String, description: String }
  input CommentCreateInput { id: String, issueId: String, body: String }
  type Team { id: ID!, key: String!, name: String! }
  type Issue { id: ID!, description: String, archivedAt: String, trashed: Boolean }
  type Comment { id: ID! }
  type TeamConnection { nodes: [Team!]! }
  type IssueConnection { nodes: [Issue!]! }
  type CommentConnection { nodes: [Comment!]! }
  type Payload { success: Boolean! }
  type Query {
    teams(filter: TeamFilter, first: Int): TeamConnection!
    issues(filter: IssueFilter, includeArchived: Boolean, first: Int): IssueConnection!
    comments(filter: CommentFilter, includeArchived: Boolean, first: Int): CommentConnection!
  }
  type Mutation {
    issueCreate(input: IssueCreateInput!): Payload!
    issueUnarchive(id: String!): Payload!
    commentCreate(input: CommentCreateInput!): Payload!
  }
`);

const UUID_V4 = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/;

function demand(condition, message) {
  if (!condition) throw new GraphQLError(message, { extensions: { type: "invalid input", code: "INVALID_INPUT" } });
}

function matches(item, { or, ...fields } = {}) {
  const same = ([name, { eq, eqIgnoreCase }]) =>
    eq ? item[name] === eq : item[name].toLowerCase() === eqIgnoreCase.toLowerCase();
  return Object.entries(fields).every(same) && (or?.some((filter) => matches(item, filter)) ?? true);
}

function select(items, { filter, includeArchived }) {
  return { nodes: items.filter((item) => matches(item, filter) && (includeArchived || !item.archivedAt)) };
}

export function linearFailure(code, headers = {}) {
  return Response.json({ errors: [{ message: code, extensions: { code } }] }, { status: 400, headers });
}

/** Linear's API on loopback, with one team. Each of `faults` meets one mutation; they and `down` are as Slack's. */
export class LinearServer {
  token = `lin_test_${crypto.randomUUID()}`;
  team = { id: crypto.randomUUID(), key: "ENG", name: "Engineering" };
  /** Each has `title`, `description` and `comments[]` of `body`. */
  issues = [];
  requests = [];
  faults = [];
  down = false;
  server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: (request) => this.answer(request) });
  api = `http://127.0.0.1:${this.server.port}/graphql`;
  settings = `\n[linear]\nteam = "ENG"\napi = "${this.api}"\n`;

  get comments() {
    return this.issues.flatMap(({ comments }) => comments);
  }

  root = {
    teams: (query) => select([this.team], query),
    issues: (query) => select(this.issues, query),
    comments: (query) => select(this.comments, query),
    issueCreate: ({ input }) => {
      demand(input.teamId === this.team.id, "Entity not found: Team");
      demand(input.title?.length > 0 && input.title.length <= 255, "Argument Validation Error");
      this.issues.push({ ...input, id: this.freshId(input.id), comments: [] });
      return { success: true };
    },
    issueUnarchive: ({ id }) => {
      this.issues.find((issue) => issue.id === id).archivedAt = null;
      return { success: true };
    },
    commentCreate: ({ input }) => {
      const issue = this.issues.find(({ id, archivedAt }) => id === input.issueId && !archivedAt);
      demand(issue, "Entity not found: Issue");
      issue.comments.push({ ...input, id: this.freshId(input.id) });
      return { success: true };
    },
  };

  freshId(id = crypto.randomUUID()) {
    demand(UUID_V4.test(id), "id must be a UUID");
    demand(![...this.issues, ...this.comments].some((item) => item.id === id), "Entity already exists");
    return id;
  }

  async answer(request) {
    const { query, variables } = await request.json();
    this.requests.push(query);
    if (this.down) return new Response("Unavailable", { status: 503 });
    if (request.headers.get("authorization") !== this.token) return linearFailure("AUTHENTICATION_ERROR");
    const fault = query.startsWith("mutation") ? this.faults.shift() : undefined;
    if (fault instanceof Response) return fault;
    const result = await graphql({ schema, source: query, variableValues: variables, rootValue: this.root });
    if (fault === "lost") return new Response("Timed out", { status: 504 });
    return Response.json(result, { status: "data" in result ? 200 : 400 });
  }

  [Symbol.dispose]() {
    this.server.stop(true);
  }
}

/** `using linear = withLinear(world)`, then read `linear.issues`. */
export function withLinear(world) {
  const linear = new LinearServer();
  addSettings(world, linear.settings);
  world.env.LINEAR_API_KEY = linear.token;
  return linear;
}
