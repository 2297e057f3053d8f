import type { RichTextBlock, RichTextElement } from "@slack/web-api";
import { oneLine } from "../system/text.ts";
import { linkable } from "./notifier.ts";

// Slack splits a longer text into several messages at 4000.
const MOST_CHARACTERS = 3800;

export interface SlackLine {
  text: string;
  url?: string;
  /** Comes first, and carries the link. */
  label?: string;
}

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function markup({ text, url, label = "" }: SlackLine): string {
  return `${url ? `<${escaped(url)}|${escaped(label)}>` : escaped(label)} ${escaped(text)}`.trim();
}

/** As many of the lines as one message holds, and a count of the rest. */
export function fitted(lines: readonly SlackLine[]): SlackLine[] {
  const kept: SlackLine[] = [];
  let room = MOST_CHARACTERS;
  for (const { text, url, label } of lines) {
    const link = linkable(url);
    const line = { text: oneLine(text, 300), url: link, label: oneLine(label ?? "", 100) || (link && "link") };
    room -= markup(line).length + 1;
    if (room < 0 && kept.length > 0)
      return [...kept, { text: `and ${lines.length - kept.length} more: drover status` }];
    kept.push(line);
  }
  return kept;
}

function elements({ text, url, label }: SlackLine): RichTextElement[] {
  if (url) return [{ type: "link", url, text: label }, ...elements({ text: ` ${text}` })];
  return [{ type: "text", text: `${label ? `${label} ` : ""}${text}\n` }];
}

/** People see the block, whose text Slack never parses; `text` is for notifications. The block's id marks the message. */
export function slackMessage(id: string, lines: readonly SlackLine[]): { text: string; blocks: RichTextBlock[] } {
  return {
    text: lines.map(markup).join("\n"),
    blocks: [
      { type: "rich_text", block_id: id, elements: [{ type: "rich_text_section", elements: lines.flatMap(elements) }] },
    ],
  };
}
