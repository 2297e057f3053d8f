// Keeps withheld values out of whatever leaves the machine.
import { isLongEnough, masked, SHORTEST, withoutFound } from "../system/redact.ts";
import { readableSecrets, type Withheld, withheld } from "./withheld.ts";

/** Those of the values that a commit already holds, so that showing them gives nothing away. */
export type Holder = (values: string[]) => Promise<string[]>;

interface Sighting extends Withheld {
  /** The value as the text spells it. */
  spellings: string[];
}

const LONGEST_PATTERN = 2048;
const SHORTEST_PART = 12;

/** A sign as it is, or as JSON, an address, a shell, Markdown or HTML escapes it. */
function anyEscapeOf(sign: string): string {
  const percent = Buffer.from(sign).toString("hex").replace(/../g, "%(?:25)?$&");
  const eitherCase = percent.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
  const plain = sign === " " ? "[ +]" : sign === "'" ? String.raw`'(?:\\''|"'"')?` : RegExp.escape(sign);
  const coded = String.raw`(?:\\{1,4}u[\da-fA-F]{4}){${sign.length}}|\\{1,4}[nrt]|&#?\w{2,6};`;
  return String.raw`\u200b?(?:\\{0,7}${plain}|${eitherCase}|${coded})\u200b?`;
}

function escapedIn(text: string, value: string): string[] {
  if (value.length > LONGEST_PATTERN) return [];
  const runs = value.split(/[^a-z\d]+/i);
  if (runs.length === 1 || !runs.every((run) => text.includes(run))) return [];
  return text.match(new RegExp(value.replace(/[^a-zA-Z\d]/gu, anyEscapeOf), "g")) ?? [];
}

/** What is the same in base64 whatever stands around the value, as a user's name does in a Basic header. */
function inBase64(value: string): string[] {
  const bytes = Buffer.from(value);
  const cores = [0, 1, 2].map((skipped) => bytes.subarray(skipped, bytes.length - ((bytes.length - skipped) % 3)));
  return cores.map((core) => core.toString("base64")).filter(({ length }) => length >= SHORTEST_PART);
}

/** The start of a value, where a text was shortened in the middle of it. */
function cutShort(text: string, value: string): string[] {
  const start = value.slice(0, SHORTEST_PART);
  const starts: string[] = [];
  for (let at = text.indexOf(start); at >= 0; at = text.indexOf(start, at + 1)) {
    let length = start.length;
    while (length < value.length && text[at + length] === value[length]) length++;
    if ((text[at + length] ?? "…") === "…") starts.push(value.slice(0, length));
  }
  return starts;
}

/** Spares the usual status the time that judging every variable takes: it has no escape, and no part of any value. */
function isPlainlyClean(text: string): boolean {
  if (text.length > 200 || /[^\w .,:()-]|\w{12}/.test(text)) return false;
  const raw = [process.env, readableSecrets()].flatMap((env) => Object.values(env)).join("\n");
  // A part of a value may be escaped there, and plain in the text.
  const values = raw.replace(/%([\da-f]{2})|\\u00([\da-f]{2})/gi, (_, byte, unit) =>
    String.fromCharCode(Number.parseInt(byte ?? unit, 16)),
  );
  for (let at = 0; at + SHORTEST <= text.length; at++) {
    const piece = text.slice(at, at + SHORTEST);
    if (raw.includes(piece) || values.includes(piece)) return false;
  }
  return true;
}

function sightings(text: string): Sighting[] {
  if (isPlainlyClean(text)) return [];
  return withheld().flatMap((found) => {
    const { value, certain } = found;
    const exact = [value, JSON.stringify(value).slice(1, -1), ...inBase64(value)].filter((form) => text.includes(form));
    const spellings = new Set([...exact, ...escapedIn(text, value), ...(certain ? cutShort(text, value) : [])]);
    return spellings.size > 0 ? [{ ...found, spellings: [...spellings] }] : [];
  });
}

async function unlessHeld(found: Sighting[], holder: Holder): Promise<string[]> {
  const held = found.length > 0 ? await holder(found.map(({ value }) => value)) : [];
  return found.flatMap(({ value, spellings }) => (held.includes(value) ? [] : spellings));
}

/** The withheld values in a text, as it spells them. A certain one counts even if the commit holds it. */
export async function withheldIn(text: string, holder: Holder = async () => []): Promise<string[]> {
  const { sure = [], doubtful = [] } = Object.groupBy(sightings(text), ({ certain }) =>
    certain ? "sure" : "doubtful",
  );
  return [...sure.flatMap(({ spellings }) => spellings), ...(await unlessHeld(doubtful, holder))];
}

/** The withheld values that a text would add to a commit. */
export function newlyWithheldIn(text: string, holder: Holder = async () => []): Promise<string[]> {
  return unlessHeld(sightings(text), holder);
}

/** A log without the withheld values. Nothing where it has none. */
export async function maskedLog(log: string, holder: Holder): Promise<string | undefined> {
  // A colour may change in the middle of a value.
  const text = Bun.stripANSI(log);
  const found = await withheldIn(text, holder);
  return found.length > 0 ? masked(text, found) : undefined;
}

/** For the last step out, where there is no commit to ask. Plain words were judged where the text was made. */
export function mask(text: string, known: readonly string[] = []): string {
  const found = sightings(text).filter(({ plain }) => !plain);
  return masked(text, [...known.filter(isLongEnough), ...found.flatMap(({ spellings }) => spellings)]);
}

/** For what others wrote, which may hold any secret. Use it before a text is escaped or shortened. */
export async function redact(text: string, known: readonly string[], holder?: Holder): Promise<string> {
  return withoutFound(text, [...known, ...(await withheldIn(text, holder))]);
}

/** A copy of JSON data with its texts changed: all, or those under `keys`. */
export function withTexts<Data>(data: Data, change: (text: string) => string, keys?: readonly string[]): Data {
  const changed = (key: string, value: unknown): unknown =>
    typeof value === "string" && (keys?.includes(key) ?? true) ? change(value) : value;
  return JSON.parse(JSON.stringify(data, changed));
}

export function textsOf(data: unknown, keys?: readonly string[]): string[] {
  const texts: string[] = [];
  JSON.stringify(data, (key, value) => {
    if (typeof value === "string" && (keys?.includes(key) ?? true)) texts.push(value);
    return value;
  });
  return texts;
}

export interface MaskOptions {
  holder?: Holder;
  /** Further values, which drover holds. */
  known?: readonly string[];
  keys?: readonly string[];
}

/** JSON data with no withheld value in its texts. */
export async function maskData<Data>(data: Data, { holder, known = [], keys }: MaskOptions): Promise<Data> {
  // Any of the texts may have been cut short.
  const whole = textsOf(data, keys).join("…\0");
  const found = [
    ...known.filter((value) => isLongEnough(value) && whole.includes(value)),
    ...(await withheldIn(whole, holder)),
  ];
  return found.length > 0 ? withTexts(data, (text) => masked(text, found), keys) : data;
}
