// Which of the user's variables hold something that must not be shown. Whatever is not plainly ordinary does.

import { existsSync } from "node:fs";
import type { Env } from "../system/exec.ts";
import { isLongEnough } from "../system/redact.ts";
import { isHarmless } from "../system/sandbox/harmless.ts";
import { storedSecrets } from "./secrets.ts";

export interface Withheld {
  value: string;
  /** Its name or its place calls it a secret, and it is no mere word. */
  certain: boolean;
  /** A few plain words under a name that says nothing, such as a project's name. Any text could hold them by chance. */
  plain: boolean;
}

export const SECRET_NAME =
  /PASS|PWD|SECRET|TOKEN(?!S|IZ)|KEY(?!MAP|BOARD)|CRED|AUTH(?!OR(?!IZ))|COOKIE|(^|[_.-])(PAT|PW|PIN|SIG|SIGNATURE|SALT)$/i;

/** Names that say what their value is. The value has to look the part too. */
const NAMES_A_THING = new RegExp(
  `(${[
    "ENV|ENVIRONMENT|STAGE|MODE|LEVEL|PROFILE|TYPE|FORMAT|BACKEND|PROVIDER|MODEL|THEME|EDITOR|VISUAL|PAGER|BROWSER",
    "TERM|PROGRAM|DESKTOP|FRONTEND|USER|NAME|ACTOR|OWNER|EMAIL|HOST|DOMAIN|REGION|ZONE|PROJECT|REPO|REPOSITORY",
    "DATABASE|NAMESPACE|BRANCH|(^|_)(REF|TAG|DB|ORG|EVENT|COMMAND|SCRIPT|OPTS|OPTIONS|FLAGS|DIR|FILE|PATH)",
    "(^|_)(ARCH|PLATFORM|DISPLAY|CLASS|MODULE|PREFIX|PROMPT|LOG|AGENT)|^GIT_CONFIG_KEY_\\d+",
  ].join("|")})$`,
  "i",
);
const NAMES_AN_ADDRESS = /(URL|URI|ENDPOINT)$/i;
/** Such a name often has a date or a short id in it. */
const NAMES_A_LABEL = /(^|_)(BRANCH|REF|TAG|MODEL)(_NAME)?$/i;
const NAMES_A_COMMIT = /(^|_)(SHA1?|COMMIT|REV|REVISION|HEAD|REF)(_(ID|HASH|SHORT))?$/i;

const COMMON_WORDS = new Set(
  `production development staging testing preview release default enabled disabled verbose warning critical required
  optional external internal standard automatic interactive noninteractive truecolor localhost undefined unlimited
  password secret changeme example postgres postgresql mariadb mongodb rabbitmq authorization x86_64 aarch64`.split(
    /\s+/,
  ),
);

/** A number of a port's size, a version, or a host's address. */
const FIGURES = /^(v?\d+(\.\d+){1,3}([-+][a-z\d.]{1,12})?|localhost)(:\d{1,5})?$/;
// In ASCII, since a Unicode class takes milliseconds to compile and `check` would pay for it.
const WORD = /^([a-z]{1,15}|[A-Z]{1,15}|([a-z]{2,15})?([A-Z][a-z]{2,15}){1,3})?\d{0,5}$|^[a-z]{1,8}\d{1,3}[a-z]{1,5}$/;
const ADDRESS = /^[a-z][a-z\d+.-]*:\/\/[^@?#\s]*$/i;

const LOGIN_IN_ADDRESS = /:\/\/([^\s/:@]{0,512})(?::([^\s,;]{0,512}))?@/g;
/** As in a connection string, a query, a header or a list of options. */
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]{1,64})\\?["']?(?:=|: ?| = |(?<=--[\w.-]{1,62}) )(?=(?:(?:Bearer|Basic|token) )?(?:\\?["']([^"'\\\n]+)|([^\s"';&,]{1,4096})))/gi;

function isWords(value: string): boolean {
  const unaccented = value.replace(/[\u00c0-\u024f]/g, "e");
  return unaccented.split(/[^a-zA-Z\d]+/).every((piece) => WORD.test(piece));
}

/** A key in base64 can start with a slash too, but not with a folder that is there. */
function isPath(value: string): boolean {
  if (/[\n=@]/.test(value)) return value.length < 1024 && value.startsWith("/") && existsSync(value);
  const top = /^:?(\/[^/:]{1,255})/.exec(value)?.[1];
  return (top !== undefined && existsSync(top)) || (/^(~|\.{0,2})\//.test(value) && isWords(value));
}

function isOrdinary(name: string, value: string, isSecret: boolean): boolean {
  if (!isLongEnough(value) || COMMON_WORDS.has(value.toLowerCase()) || FIGURES.test(value)) return true;
  if (value === process.env.USER || value === process.env.LOGNAME || isPath(value)) return true;
  const isAddress = ADDRESS.test(value) && (!isSecret || NAMES_AN_ADDRESS.test(name));
  if ((NAMES_A_THING.test(name) || isAddress) && isWords(value)) return true;
  if (NAMES_A_LABEL.test(name) && !SECRET_NAME.test(name) && !/[^\w./:-]|[a-zA-Z\d]{13}/.test(value)) return true;
  if (NAMES_A_COMMIT.test(name) && /^[\da-f]{7,64}$/.test(value)) return true;
  return !isSecret && /^(\d{1,7}|[a-zA-Z][a-z]{0,6}|[A-Z]{1,7})$/.test(value);
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** The texts in a JSON object, each with its key. */
function jsonFields(value: string): [string, string][] | undefined {
  if (!/^[{[]/.test(value)) return undefined;
  const fields: [string, string][] = [];
  try {
    JSON.parse(value, (key, field) => typeof field === "string" && fields.push([key, field]));
    return fields;
  } catch {
    return undefined;
  }
}

/** The secrets inside a value, which a program may print without the rest. */
function embedded(value: string): string[] {
  const logins = [...value.matchAll(LOGIN_IN_ADDRESS)].flatMap(([, user = "", password = ""]) =>
    // A token often stands where the user's name would.
    isWords(user) ? [password] : [user, password],
  );
  const assigned = [...value.matchAll(ASSIGNMENT)].flatMap(([, name = "", quoted, bare = ""]) =>
    SECRET_NAME.test(name) && !isOrdinary(name, quoted ?? bare, true) ? [quoted ?? bare] : [],
  );
  const afterScheme = /^(?:Bearer|Basic|token) (\S+)$/i.exec(value)?.[1] ?? "";
  const afterUser = /^[\w.@-]+:(?!\/\/)(\S+)$/.exec(value)?.[1] ?? "";
  return [...logins, ...assigned, afterScheme, isWords(afterUser) ? "" : afterUser].flatMap((part) => [
    part,
    decoded(part),
  ]);
}

function rated(name: string, value: string, isSecret: boolean): Withheld[] {
  if (isOrdinary(name, value, isSecret)) return [];
  const certain = isSecret && !/^([a-zA-Z]{1,11}|\d{1,11})$/.test(value);
  return [{ value, certain, plain: !isSecret && /^[a-zA-Z ./_-]{1,20}$/.test(value) && isWords(value) }];
}

function withheldOf(name: string, given: string, isSecret: boolean): Withheld[] {
  const value = given.trim();
  const inside = embedded(value).flatMap((part) => rated("", part, true));
  // The lines of a shell function that was exported are code.
  if (name.startsWith("BASH_FUNC_")) return inside;
  const fields = jsonFields(value)?.flatMap(([key, field]) => withheldOf(key, field, SECRET_NAME.test(key)));
  // A log or a diff may put something before each line.
  const lines = value.split(/\r?\n|\\n/).map((line) => line.trim());
  const parts = fields ?? lines.flatMap((line) => (/^(-----.*|\W*)$/.test(line) ? [] : rated(name, line, isSecret)));
  return [...rated(name, value, isSecret), ...parts, ...inside];
}

/** What must not be shown of these variables, and of those from the secrets file, which are secrets by their place. */
export function withheldFrom(exported: Env, stored: Env = {}): Withheld[] {
  const each = (env: Env, isStored: boolean): Withheld[] =>
    Object.entries(env).flatMap(([name, value]) =>
      value && !isHarmless(name, value) ? withheldOf(name, value, isStored || SECRET_NAME.test(name)) : [],
    );
  const all = [...each(exported, false), ...each(stored, true)];
  return [...Map.groupBy(all, ({ value }) => value)].map(([value, alike]) => ({
    value,
    certain: alike.some(({ certain }) => certain),
    plain: alike.every(({ plain }) => plain),
  }));
}

/** Whatever needs a secret from a file that cannot be read reports that. */
export function readableSecrets(): Env {
  try {
    return storedSecrets();
  } catch {
    return {};
  }
}

let latest: { of: string; values: Withheld[] } | undefined;

/** Of the user's environment and drover's secrets file, which may change while the service runs. */
export function withheld(): Withheld[] {
  const stored = readableSecrets();
  const of = JSON.stringify([process.env, stored]);
  if (latest?.of !== of) latest = { of, values: withheldFrom(process.env, stored) };
  return latest.values;
}

/** The secret values that confined code is not given, less the plain words that any file could hold by chance. */
export function withheldValues(): string[] {
  return withheld().flatMap(({ value, plain }) => (plain ? [] : [value]));
}

/** The values in `env` that are secrets beyond doubt. */
export function secretsIn(env: Env): string[] {
  return withheldFrom(env).flatMap(({ value, certain }) => (certain ? [value] : []));
}
