// A strict parser refuses poms that Maven takes, such as one with `&oslash;` in a name.

/** As much of an XML element as Maven's files need. */
export interface XmlElement {
  name: string;
  text: string;
  children: XmlElement[];
}

/** What is never closed runs to the end, so that no stretch is searched twice. */
const TOKEN =
  /<!--.*?(?:-->|$)|<!\[CDATA\[(.*?)(?:\]\]>|$)|<(\/?)([^\s<>/!?]+)(?:"[^<"]*"|'[^<']*'|[^<>"'])*>?|([^<]+)/gs;
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'" };

/** All the elements of a document in their order, so the root comes first. */
export function elementsOf(xml: string): XmlElement[] {
  const [all, open]: [XmlElement[], XmlElement[]] = [[], []];
  for (const [token, literal = "", closes, name, text = ""] of xml.matchAll(TOKEN)) {
    const parent = open.at(-1);
    if (closes) open.pop();
    else if (name) {
      const element: XmlElement = { name, text: "", children: [] };
      all.push(element);
      parent?.children.push(element);
      if (!token.endsWith("/>")) open.push(element);
    } else if (parent) parent.text += literal + text.replace(/&\w+;/g, (entity) => ENTITIES[entity] ?? entity);
  }
  return all;
}

/** The text of an element's own child, and not of one further down. */
export function childText(element: XmlElement | undefined, name: string): string | undefined {
  return element?.children.find((child) => child.name === name)?.text.trim() || undefined;
}
