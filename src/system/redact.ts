export interface Secret {
  kind: string;
  index: number;
  length: number;
}

const MARK = "[redacted]";
const RULE_PREFIX = "@secretlint/secretlint-rule-";
/** A shorter value, such as a placeholder key of "x", would match ordinary words. */
export const SHORTEST = 6;

export function isLongEnough(value: string): boolean {
  return value.length >= SHORTEST;
}

/** What secretlint lets through: keys that are encrypted or cut short, and the tokens of an agent's own login. */
const FURTHER: Record<string, RegExp> = {
  privatekey:
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[\s>]|\\[rn]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}){0,100}[A-Za-z\d+/]{20}[A-Za-z\d+/=\s\\>]*(?:-----END [A-Z ]{0,30}-----)?/g,
  anthropic: /sk-ant-[a-z]+\d\d-[\w-]{32,}/g,
  openai: /\bsk-(?:(?:proj|svcacct|admin)-[\w-]{40,}|[A-Za-z\d]{32,})/g,
};

async function lint(content: string): Promise<Secret[]> {
  const [{ lintSource }, preset, { secretLintProfiler }] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
    import("@secretlint/profiler"),
  ]);
  // It keeps every mark for as long as the process lives, and has no switch.
  secretLintProfiler.mark = (): void => {};
  // One rule of the preset obeys `secretlint-disable` comments in the text.
  const rules = preset.rules
    .filter((rule) => rule.meta.id !== `${RULE_PREFIX}filter-comments`)
    .map((rule) => ({
      id: rule.meta.id,
      rule,
      options: { enableIDScanRule: true },
      allowMessageIds: ["AWSAccountID"],
    }));
  const { messages } = await lintSource({
    source: { content, filePath: "text", contentType: "text" },
    options: { config: { rules }, noPhysicFilePath: true },
  });
  return messages.map(({ ruleId, range: [index, end], data }) => {
    // Some rules give the start of a whole assignment with the length of its value, which leaves the value's end out.
    const ends = Object.values(data ?? {}).map((value) => {
      const at = typeof value === "string" ? content.slice(index, end + 1000).indexOf(value) : -1;
      return at < 0 ? end : index + at + String(value).length;
    });
    return { kind: ruleId.replace(RULE_PREFIX, ""), index, length: Math.max(end, ...ends) - index };
  });
}

function* exactly(text: string, values: readonly string[]): Generator<Secret> {
  for (const value of values) {
    for (let index = text.indexOf(value); index >= 0; index = text.indexOf(value, index + 1)) {
      yield { kind: "known", index, length: value.length };
    }
  }
}

function* occurrences(text: string, known: readonly string[]): Generator<Secret> {
  yield* exactly(text, known.filter(isLongEnough));
  for (const [kind, pattern] of Object.entries(FURTHER)) {
    for (const match of text.matchAll(pattern)) yield { kind, index: match.index, length: match[0].length };
  }
}

/** The secrets in a text, in order, with overlapping ones joined. `known` are exact values that drover holds. */
export async function findSecrets(text: string, known: readonly string[]): Promise<Secret[]> {
  // The rules want no letter before a token, and the "n" of an escaped newline is one.
  const linted = await lint(text.replace(/\\[nrt]/g, "  "));
  return joined([...occurrences(text, known), ...linted]);
}

function joined(found: Secret[]): Secret[] {
  const secrets: Secret[] = [];
  for (const secret of found.sort((a, b) => a.index - b.index)) {
    const last = secrets.at(-1);
    if (!last || secret.index >= last.index + last.length) secrets.push(secret);
    else last.length = Math.max(last.length, secret.index + secret.length - last.index);
  }
  return secrets;
}

/** For drover's own messages, where only these values can occur. It loads no scanner. */
export function masked(text: string, known: readonly (string | undefined)[]): string {
  const values = known.flatMap((value) => value || []);
  return without(text, joined([...exactly(text, values)]));
}

/** The text less all that `findSecrets` finds. */
export async function withoutFound(text: string, known: readonly string[]): Promise<string> {
  return without(text, await findSecrets(text, known));
}

function without(text: string, secrets: Secret[]): string {
  let redacted = "";
  let from = 0;
  for (const { index, length } of secrets) {
    redacted += `${text.slice(from, index)}${MARK}`;
    from = index + length;
  }
  return redacted + text.slice(from);
}
