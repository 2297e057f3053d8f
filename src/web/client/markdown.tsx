import { lexer, type MarkedToken, type Token } from "marked";
import { type ComponentChild, h, type VNode } from "preact";
import { webUrl } from "./route.ts";

const TAGS: Record<string, string> = {
  paragraph: "p",
  blockquote: "blockquote",
  strong: "strong",
  em: "em",
  del: "del",
};

function all(tokens: Token[] = []): ComponentChild[] {
  return (tokens as MarkedToken[]).map(one);
}

/** Elements are built from tokens and never from HTML, so a model's tags and images stay text. */
function one(token: MarkedToken): ComponentChild {
  switch (token.type) {
    case "heading":
      return h(`h${Math.min(token.depth + 2, 6)}`, null, all(token.tokens));
    case "list":
      return h(
        token.ordered ? "ol" : "ul",
        null,
        token.items.map((item) => h("li", null, all(item.tokens))),
      );
    case "table":
      return h(
        "table",
        null,
        [token.header, ...token.rows].map((row, at) =>
          h(
            "tr",
            null,
            row.map((cell) => h(at ? "td" : "th", null, all(cell.tokens))),
          ),
        ),
      );
    case "link":
      return webUrl(token.href)
        ? h("a", { href: token.href, target: "_blank", rel: "noreferrer" }, all(token.tokens))
        : token.raw;
    case "code":
      return h("pre", null, token.text);
    case "codespan":
      return h("code", null, token.text);
    case "hr":
    case "br":
      return h(token.type, null);
    case "text":
      return token.tokens ? all(token.tokens) : token.text;
    case "escape":
      return token.text;
    default: {
      const tag = TAGS[token.type];
      return tag && "tokens" in token ? h(tag, null, all(token.tokens)) : token.raw;
    }
  }
}

export function Markdown({ text }: { text: string }): VNode {
  try {
    return <div class="prose">{all(lexer(text))}</div>;
  } catch {
    // Deep enough nesting overflows the stack.
    return <pre class="prose">{text}</pre>;
  }
}
