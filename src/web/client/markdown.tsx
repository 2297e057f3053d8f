import { lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChild, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { webUrl } from "./route.ts";

const TAGS: Record<string, string> = {
  paragraph: "p",
  blockquote: "blockquote",
  strong: "strong",
  em: "em",
  del: "del",
};
const ENTITY = /&(#\d{1,7}|#x[\da-f]{1,6}|[a-z][a-z\d]{1,31});/gi;
const characters = new Map<string, string>();

/** The browser knows every entity's name. It reads one in an attribute as strictly as Markdown does. */
function characterOf(entity: string): string {
  const character =
    characters.get(entity) ?? new DOMParser().parseFromString(`<body title="${entity}">`, "text/html").body.title;
  characters.set(entity, character);
  return character;
}

function decoded(text: string): string {
  return text.replace(ENTITY, characterOf);
}

function all(tokens: Token[] = []): ComponentChild[] {
  return (tokens as MarkedToken[]).map(one);
}

function table({ header, rows }: Tokens.Table): ComponentChild {
  const row = (cells: Tokens.TableCell[]): ComponentChild =>
    h(
      "tr",
      null,
      cells.map((cell) => h(cell.header ? "th" : "td", { style: { textAlign: cell.align } }, all(cell.tokens))),
    );
  return h("table", null, h("thead", null, row(header)), rows.length > 0 && h("tbody", null, rows.map(row)));
}

function link({ href, title, text, tokens, autolink, raw }: Tokens.Link): ComponentChild {
  const [target, label] = autolink ? [href, text] : [decoded(href), all(tokens)];
  if (webUrl(target) || /^mailto:/i.test(target))
    return h("a", { href: target, title: title && decoded(title), target: "_blank", rel: "noreferrer" }, label);
  if (/^[a-z][a-z\d+.-]*:/i.test(target)) return raw;
  // The page can't open a file of the repository, so it names it.
  return target === "" || text.includes(target) ? label : [label, " (", h("code", null, target), ")"];
}

/** Elements are built from tokens and never from HTML, so a model's tags and images stay text. */
function one(token: MarkedToken): ComponentChild {
  switch (token.type) {
    case "heading":
      return h(`h${Math.min(token.depth + 2, 6)}`, null, all(token.tokens));
    case "list":
      return h(token.ordered ? "ol" : "ul", token.ordered ? { start: token.start } : null, all(token.items));
    case "list_item":
      return h("li", { class: token.task ? "to-do" : undefined }, all(token.tokens));
    case "checkbox":
      return h("input", { type: "checkbox", checked: token.checked, disabled: true });
    case "table":
      return table(token);
    case "link":
      return link(token);
    case "code":
      return h("pre", null, token.text);
    case "codespan":
      return h("code", null, token.text);
    case "hr":
    case "br":
      return h(token.type, null);
    case "text":
      return token.tokens ? all(token.tokens) : decoded(token.text);
    case "escape":
      return token.text;
    case "space":
      return null;
    case "html":
      // A table's cell has no other way to break a line.
      if (/^<br ?\/?>$/i.test(token.raw)) return h("br", null);
      return token.block ? asWritten(token) : token.raw;
    case "def":
      // Markdown hides it, but the agent reads it, so whoever approves the plan has to see it.
      return asWritten(token);
    default: {
      const tag = TAGS[token.type];
      return tag && "tokens" in token ? h(tag, null, all(token.tokens)) : token.raw;
    }
  }
}

function asWritten({ raw }: Token): ComponentChild {
  return h("p", { class: "as-written" }, raw.trim());
}

export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => {
    try {
      return <div class="prose">{all(lexer(text.replace(/^\uFEFF/, "")))}</div>;
    } catch {
      // Deep enough nesting overflows the stack.
      return <pre class="prose">{text}</pre>;
    }
  }, [text]);
}
