import { redact } from "../config/mask.ts";
import type { Letter } from "../store/outbox.ts";
import { digest } from "../system/hash.ts";
import { type FlakeReport, issueTitle, occurrenceKey, occurrenceText } from "./flake-report.ts";
import { askLinear } from "./linear-api.ts";
import type { NoticeTarget, Notifier } from "./notifier.ts";

type Team = { id: string; key: string; name: string };
type Issue = { description: string | null; archivedAt: string | null; trashed: boolean | null };
type Found = { issues: { nodes: Issue[] }; comments: { nodes: unknown[] } };

const TEAMS = "query Teams($filter: TeamFilter) { teams(filter: $filter, first: 10) { nodes { id key name } } }";
const FIND = `query Find($issue: ID!, $comment: ID!) {
  issues(filter: { id: { eq: $issue } }, includeArchived: true, first: 1) { nodes { description archivedAt trashed } }
  comments(filter: { id: { eq: $comment } }, includeArchived: true, first: 1) { nodes { id } }
}`;
const CREATE = "mutation Create($input: IssueCreateInput!) { done: issueCreate(input: $input) { success } }";
const COMMENT = "mutation Comment($input: CommentCreateInput!) { done: commentCreate(input: $input) { success } }";
const UNARCHIVE = "mutation Unarchive($id: String!) { done: issueUnarchive(id: $id) { success } }";

/** Linear lets a client choose an id if it looks like a UUID v4, and takes each once. So no state is needed here. */
function idFor(...parts: string[]): string {
  return digest("drover flake", ...parts).replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
}

export class Linear implements Notifier<FlakeReport> {
  private team: Team | undefined;

  constructor(private readonly destination: NoticeTarget) {}

  async deliver({ payload }: Letter<FlakeReport>): Promise<void> {
    const { id: teamId } = await this.findTeam();
    const issueId = idFor(teamId, payload.repo, payload.signature);
    const commentId = idFor(issueId, payload.occurrence);
    const found = await askLinear<Found>(this.destination, FIND, { issue: issueId, comment: commentId });
    const [issue] = found.issues.nodes;
    // Someone who deleted the issue does not want it back.
    if (issue?.trashed || found.comments.nodes.length > 0 || issue?.description?.includes(occurrenceKey(payload)))
      return;

    const clean = (text: string = ""): Promise<string> => redact(text, [this.destination.token]);
    const flake = { ...payload, title: await clean(payload.title), excerpt: await clean(payload.excerpt) };
    const body = occurrenceText(flake);
    if (!issue)
      return this.change(CREATE, { input: { id: issueId, teamId, title: issueTitle(flake), description: body } });
    if (issue.archivedAt) await this.change(UNARCHIVE, { id: issueId });
    await this.change(COMMENT, { input: { id: commentId, issueId, body } });
  }

  async validate(): Promise<string> {
    const { name, key } = await this.findTeam();
    return `${name} (${key})`;
  }

  private async change(mutation: string, variables: object): Promise<void> {
    const { done } = await askLinear<{ done: { success: boolean } }>(this.destination, mutation, variables);
    if (!done.success) throw new Error("the change was not saved");
  }

  /** By its id, key or name. */
  private async findTeam(): Promise<Team> {
    if (this.team) return this.team;
    const { target } = this.destination;
    const filter = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(target)
      ? { id: { eq: target } }
      : { or: [{ key: { eqIgnoreCase: target } }, { name: { eqIgnoreCase: target } }] };
    const { teams } = await askLinear<{ teams: { nodes: Team[] } }>(this.destination, TEAMS, { filter });
    this.team = teams.nodes.find(({ key }) => key === target.toUpperCase()) ?? teams.nodes[0];
    if (!this.team) throw new Error(`the key sees no team "${target}"`);
    return this.team;
  }
}
