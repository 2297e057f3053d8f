import { type Logger, LogLevel, WebAPIPlatformError, WebAPIRateLimitedError, WebClient } from "@slack/web-api";
import type { Memos } from "../store/memos.ts";
import type { Letter } from "../store/outbox.ts";
import { newId } from "../system/hash.ts";
import { NOTICE_TIMEOUT_MS, type NoticeTarget, type Notifier, RateLimited, Refused } from "./notifier.ts";
import { type SlackLine, slackMessage } from "./slack-message.ts";

const CLOCK_SKEW_MS = 300_000;
const ABOUT_THE_MESSAGE = /^(invalid_blocks|msg_too_long|msg_blocks_too_long|no_text)/;
const MAY_NOT_READ = /^(missing_scope|not_in_channel|channel_not_found|no_permission|not_allowed_token_type)$/;

const ADVICE: Record<string, string> = {
  invalid_auth: "the token is not valid",
  channel_not_found: "there is no such channel, or it is private and the bot has not been invited",
  not_in_channel: "invite the bot to the channel",
  missing_scope: "the token needs the chat:write scope",
};

// The client would print what drover reports itself.
const ignore = (): void => {};
const SILENT: Logger = {
  ...{ debug: ignore, info: ignore, warn: ignore, error: ignore, setLevel: ignore, setName: ignore },
  getLevel: () => LogLevel.ERROR,
};

function translate(error: unknown): never {
  if (error instanceof WebAPIRateLimitedError) throw new RateLimited(Date.now() + error.retryAfter * 1000);
  if (!(error instanceof WebAPIPlatformError)) throw error;
  const code = String(error.data.error);
  if (ABOUT_THE_MESSAGE.test(code)) throw new Refused(code);
  throw new Error(ADVICE[code] ? `${ADVICE[code]} (${code})` : code);
}

export class Slack implements Notifier<SlackLine[]> {
  private readonly client: WebClient;
  private readonly channel: string;
  /** Reading takes a channel's id, which posting to its name gives. */
  private readonly idFact: string;

  constructor(
    { target, token, api }: NoticeTarget,
    private readonly memos: Memos,
  ) {
    this.channel = target;
    this.idFact = `slack-channel ${target}`;
    // The outbox retries: the client's own retries would post twice.
    const once = { retryConfig: { retries: 0 }, rejectRateLimitedCalls: true };
    this.client = new WebClient(token, { slackApiUrl: api, timeout: NOTICE_TIMEOUT_MS, logger: SILENT, ...once });
  }

  async deliver({ key, payload, triedAt }: Letter<SlackLine[]>): Promise<void> {
    if (triedAt === null || !(await this.arrived(key, triedAt))) await this.post(key, payload);
  }

  /** With only chat:write, posting is the one way to learn whether the channel takes messages. */
  async validate(dryRun: boolean): Promise<string> {
    const { team } = await this.client.auth.test().catch(translate);
    if (!dryRun) await this.post(newId(), [{ text: "drover will report on your pull requests here." }]);
    return `${this.channel} in ${team}`;
  }

  private async post(id: string, lines: SlackLine[]): Promise<void> {
    const inert = { parse: "none", link_names: false, unfurl_links: false, unfurl_media: false } as const;
    const message = { channel: this.channel, ...slackMessage(id, lines), ...inert };
    const { channel } = await this.client.chat.postMessage(message).catch(translate);
    if (channel) this.memos.keep(this.idFact, channel);
  }

  private async channelId(): Promise<string> {
    const known = /^[CGD][A-Z\d]{6,}$/.test(this.channel) ? this.channel : this.memos.get<string>(this.idFact);
    if (known) return known;
    const { channels } = await this.client.users.conversations({ limit: 999, exclude_archived: true });
    return channels?.find(({ name }) => name === this.channel.replace(/^#/, ""))?.id ?? this.channel;
  }

  /** False too when the token may not read the channel: twice is better than never. */
  private async arrived(id: string, triedAt: number): Promise<boolean> {
    try {
      const query = { channel: await this.channelId(), oldest: ((triedAt - CLOCK_SKEW_MS) / 1000).toFixed(6) };
      let cursor: string | undefined;
      do {
        const page = await this.client.conversations.history({ ...query, limit: 200, cursor });
        if (page.messages?.some(({ blocks }) => blocks?.some((block) => block.block_id === id))) return true;
        cursor = page.response_metadata?.next_cursor;
      } while (cursor);
      return false;
    } catch (error) {
      return error instanceof WebAPIPlatformError && MAY_NOT_READ.test(error.data.error) ? false : translate(error);
    }
  }
}
