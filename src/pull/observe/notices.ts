// What review bots write that asks for nothing. Only what is recognised here is passed over, so a format that has
// changed costs a run of the agent and loses no finding.

import { descriptionRaisesDoubt, verdictRaisesDoubt } from "./doubt.ts";

/** Wherever one of these is, a finding is folded in. */
const FINDING =
  /outside (?:of )?(?:the )?diff|(?:nitpick|duplicate|suppressed|additional) comments|comments suppressed|previously missed|potential issue|actionable comments posted|prompt (?:for (?:all|AI)|to fix)|alt="P\d"|!\[P\d|```(?:suggestion|diff)|final_review_risk_start|architecture_review_start/i;

/** CodeRabbit keeps one comment up to date, and marks each of its parts. */
const RISK = /<!-- (final_review_risk|architecture_review)_start -->/g;
const DESCRIPTION = /<!-- (walkthrough|change_assessment)_start -->/g;
const BOOKKEEPING =
  /<!-- (review_stack_entry|recent_review|recent_review_status|finishing_touch_checkbox|autofix_checkbox|tips|autopilot)[_:]start -->/g;
const STATE =
  /<!-- This is an auto-generated comment: (?:rate limited|review in progress|review paused|skip review|failure) by coderabbit\.ai -->(?:\s*\n>.*)*/g;

interface Format {
  /** What shows that a text has this format. */
  sign: RegExp;
  /** The titles of sections that hold the bot's help or its bookkeeping. */
  fixed?: RegExp;
  /** The titles of sections in which a model describes the change, without reviewing it. */
  description?: RegExp;
  /** The titles of sections in which a model that has reviewed the change sums it up, or finds it good. */
  verdict?: RegExp;
}

const FORMATS: Format[] = [
  {
    sign: /<!-- This is an auto-generated (?:comment|reply)\b[^<\n]* by coderabbit/i,
    fixed:
      /^(?:actions? performed|passed checks\b.*|pre-merge checks[\d\W]*|(?:recent )?review (?:info|details)|run configuration|commits|autofix(?: \(beta\))?|files (?:selected|ignored|skipped|with no reviewable)\b.*)$/i,
  },
  {
    sign: /Copilot reviewed \d+ out of \d+ changed files|^#+ [^\w\r\n]*(?:Approval recommended|Ready to approve)\s*$/m,
    fixed: /^files not reviewed \(\d+\)$/i,
    verdict:
      /^(?:pull request overview|approval recommended|ready to approve|reviewed changes|changes|show a summary per file|file summaries|review details)$/i,
  },
  { sign: /Codex Review/, fixed: /^about codex in github$/i },
  { sign: /<!-- codex-pull-request-review-summary -->/, description: /^codex review summary$/i },
  {
    // The lookahead settles on the first mention, so that the rest is searched once.
    sign: /^(?=([\s\S]*?Greptile))\1[\s\S]*Confidence Score: \d\/5/i,
    fixed: /^(?:(?:sequence|class|entity relationship) diagram|flowchart)$/i,
    verdict: /^(?:greptile (?:summary|overview)|confidence score: 5\/5|important files changed)$/i,
  },
  {
    sign: /I'm Gemini Code Assist/,
    fixed: /^using gemini code assist$/i,
    description: /^(?:summary of changes|highlights|changelog|activity)$/i,
  },
  { sign: /I have no (?:\w+ )?feedback to provide/, verdict: /^code review$/i },
  {
    sign: /sourcery/i,
    fixed:
      /^(?:tips and commands|interacting with sourcery|customizing your experience|getting help|sourcery is free .*)$/i,
    description: /^(?:reviewer's guide\b.*|implementation|file-level changes|\w+(?: \w+)? diagram (?:for|of) .*)$/i,
  },
];

/** Whole sentences, as `plain` leaves them. */
const STOCK_SENTENCES = [
  // Titles, and verdicts whose findings, if there are any, have threads of their own.
  /(?:codex|code) review|sourcery assessment|approved|lgtm|warning|note|important|tip/,
  /(?:merge|security architecture) risk: minimal(?: up to \w+)?/,
  /actionable comments posted: \d+|no actionable comments were generated(?: in the recent review)?/,
  /copilot reviewed \d+ out of \d+ changed files in this pull request and generated (?:no|\d+) (?:new )?comments?/,
  /codex review: didn't find any major issues/,
  /nice(?: work)?|bravo|hooray|swish|breezy|delightful|chef's kiss|keep (?:it up|them coming)|you're on a roll|another round soon, please|more of your lovely prs please|can't wait for the next one|already looking forward to the next diff|what shall we delve into next\?/,
  /here are some automated review suggestions for this pull request/,
  /(?:cursor )?bugbot (?:has )?reviewed your changes(?: using \w+ effort)? and found (?:no|\d+) (?:new |potential )?(?:issues?|bugs?)/,
  /hey(?: there| @\S+)? - i've reviewed your changes and they look great/,
  /no (?:new )?(?:issues|bugs|problems) (?:were )?found(?: across \d+ files?)?|checked for bugs and claude\.md compliance/,
  /\d+ files? reviewed, (?:no|\d+) comments?/,
  // Not yet, or not at all.
  /(?:full )?review (?:is )?(?:in progress|triggered|started|finished|skipped|paused|rate limited|limit reached)/,
  /(?:claude(?: code)?|bugbot) is (?:working|reviewing your changes)|i'll analyze this and get back to you/,
  /copilot (?:wasn't able|was unable|encountered an error and was unable) to review (?:any files in )?this pull request(?: because [\w ,()]*)?/,
  /(?:sorry @\S+ )?(?:you have|you've|this account has) (?:reached|used) (?:your|its) [\w ]{0,30}(?:limits?|budget|quota)(?: (?:for|of) [\w ,]{1,60})?/,
  /(?:please )?(?:try again (?:later|in \d+ \w+)|wait up to \d+ hours and i will start processing your requests again)/,
  /you can (?:try again by re-requesting a review|see your limits in the codex usage dashboard)/,
  /to use codex here, create (?:a codex account and connect to github|an environment for this repo)/,
  /\S+ has reached the \d+-review limit for trial accounts|to continue receiving code reviews, upgrade your plan/,
  /bugbot couldn't run - usage limit reached|\(requestid: [\w-]+\)/,
  /bugbot is counted against cursor usage for this user or team, and this run hit a usage or spend limit/,
  /a user or team admin can review and increase usage limits in the cursor dashboard/,
  /you can request another review in [\w ]{1,40} by commenting @sourcery-ai review/,
  // Footers.
  /bugbot autofix is (?:off|on)|to automatically fix reported issues with cloud agents, enable autofix in the cursor dashboard/,
  /bugbot is set up for automated code reviews on this repo/,
  /your trial expires on \w+ \d+, \d+|please upgrade to continue using sourcery/,
  /reviewed commit: \w+|(?:reviews \(\d+\): )?last reviewed commit: .{1,120}|view job(?: run)?/,
  /reviewed by cursor bugbot for commit \w+|configure here|comment @cursor review or bugbot run to trigger another review on this pr/,
  /help me be more useful|please click or on each comment and i'll use the feedback to improve your reviews/,
  /add copilot custom instructions for smarter, more guided reviews|learn how to get started/,
  /(?:add a code-review agent skill or )?configure mcp servers for context-aware, tailored reviews|learn more in the docs/,
  /we're testing this review assessment|please use or to tell us if it's correct/,
  /edit code review agent settings greptile|fix all pre-merge checks with ai|\^1: review the privacy notices.*/,
];
const STOCK = new RegExp(`^(?:${STOCK_SENTENCES.map(({ source }) => source).join("|")})[.!]*$`, "i");

const DIAGRAM = /```mermaid[\s\S]*?```/g;
const HEADING = /^\s*(?:#{1,6} |(?:<details[^>]*>\s*)?<(?:summary|h[1-6])>)/;
const SECTION_END = /^\s*(?:<\/details>|<!--|-{3,}\s*$|Copilot reviewed \d)/;

function withoutHidden(text: string): string {
  // One that is never closed stays. It is matched all the same, or each later opening would search the rest again.
  return text.replace(/<!--[\s\S]*?(-->|$)/g, (comment, end) => (end ? "" : comment));
}

/** Changes each part from an opening mark to its closing one. A name that has none is looked for only once. */
function replaceParts(text: string, opening: RegExp, change: (part: string, inside: string) => string): string {
  const unclosed = new Set<string>();
  let [result, done] = ["", 0];
  for (const { 0: mark, 1: name = "", index } of text.matchAll(opening)) {
    if (index < done || unclosed.has(name)) continue;
    const closing = new RegExp(`<!-- ${name}[_:]end -->`, "g");
    closing.lastIndex = index + mark.length;
    const end = closing.exec(text);
    if (end) {
      const inside = text.slice(index + mark.length, end.index);
      result += text.slice(done, index) + change(mark + inside + end[0], inside);
      done = closing.lastIndex;
    } else unclosed.add(name);
  }
  return result + text.slice(done);
}

/** A line's words, without markup, addresses or emoji. */
function plain(line: string): string {
  return line
    .replace(/<\/?[a-z][^<>]*>|\]\([^()]*\)|\[!(?=[A-Z]+\])|:[a-z_+\d]+:|ℹ/gi, " ")
    .replaceAll("’", "'")
    .replace(/[^\p{L}\p{N}.,:!?'()@/^-]+/gu, " ")
    .replace(/ (?=[.,:!?])/g, "")
    .replace(/^[ -]+/, "")
    .trim();
}

function isStock(line: string): boolean {
  const words = plain(line);
  if (!/[\p{L}\p{N}]/u.test(words)) return true;
  return STOCK.test(words) || words.split(/(?<=[.!]) /).every((sentence) => STOCK.test(sentence));
}

function doubtfulLines(prose: string, raisesDoubt: (line: string) => boolean): string[] {
  const lines = withoutHidden(prose).replace(DIAGRAM, "").split("\n");
  return lines.filter((line) => !isStock(line) && (FINDING.test(line) || raisesDoubt(line)));
}

function isHarmless(prose: string, raisesDoubt: (line: string) => boolean): boolean {
  return doubtfulLines(prose, raisesDoubt).length === 0;
}

/** Each runs from a heading to the next, or to the end of its fold, a marker, a rule or a verdict. */
function sectionsOf(text: string): string[][] {
  const sections: string[][] = [[]];
  for (const line of text.split("\n")) {
    if (HEADING.test(line) || SECTION_END.test(line)) sections.push([]);
    sections.at(-1)?.push(line);
  }
  return sections;
}

function isRoutine(lines: string[], formats: Format[]): boolean {
  const [heading = ""] = lines;
  if (!HEADING.test(heading)) return false;
  const [title, text] = [plain(heading), lines.join("\n")];
  return formats.some(
    ({ fixed, description, verdict }) =>
      (fixed?.test(title) && !FINDING.test(text)) ||
      (description?.test(title) && isHarmless(text, descriptionRaisesDoubt)) ||
      (verdict?.test(title) && isHarmless(text, verdictRaisesDoubt)),
  );
}

/** What is left of a bot's comment without the parts that are known to ask for nothing. Of a notice, nothing is. */
export function substanceOf(body: string): string {
  const formats = FORMATS.filter(({ sign }) => sign.test(body));
  const withoutCalm = replaceParts(body.replaceAll("\r\n", "\n"), RISK, (part, inside) =>
    /risk:[\W_]*Minimal/i.test(inside) && isHarmless(inside, verdictRaisesDoubt) ? "" : part,
  );
  const undescribed = replaceParts(withoutCalm, DESCRIPTION, (part) =>
    FINDING.test(part) ? part : doubtfulLines(part, descriptionRaisesDoubt).join("\n"),
  );
  const ifFinding = (part: string): string => (FINDING.test(part) ? part : "");
  const unmarked = replaceParts(undescribed, BOOKKEEPING, ifFinding).replace(STATE, ifFinding);
  const sections = sectionsOf(unmarked).filter((lines) => !isRoutine(lines, formats));
  return withoutHidden(sections.flat().join("\n"))
    .split("\n")
    .filter((line) => !isStock(line))
    .join("\n");
}

/** The names by which bots are called, where those are not their logins. */
const HANDLES = [
  "coderabbit",
  "coderabbitai",
  "codex",
  "copilot",
  "claude",
  "cursor",
  "greptile",
  "greptileai",
  "gemini-code-assist",
  "sourcery-ai",
  "dependabot",
];
const ORDER =
  /^(?:please )?(?:(?:full |security |re-?)?review(?: (?:this|again|once|this pr))?|summary|guide|resolve|dismiss|approve|pause|resume|ignore|help|configuration|rate limit|rebase|recreate)?(?:,? please)?[.!]?$/;
const BARE_COMMAND =
  /^(?:bugbot run|cursor review|\/gemini (?:review|summary|help)|\/(?:review|describe|improve|retest|ok-to-test))$/;

/** Whether a person's comment holds only stock commands to bots. With a word of their own, it is read. */
export function isCommand(body: string, bots: readonly string[]): boolean {
  const lines = withoutHidden(body)
    .toLowerCase()
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  return (
    lines.length > 0 &&
    lines.every((line) => {
      const [, name = "", order = ""] = /^@([\w-]+)(?:\[bot\])?[,:]?\s*(.*)$/s.exec(line) ?? [];
      return BARE_COMMAND.test(line) || ([...HANDLES, ...bots].includes(name) && ORDER.test(order));
    })
  );
}
