import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import sniffEncoding from "html-encoding-sniffer";
import { convert, type FormatCallback, type SelectorDefinition } from "html-to-text";
import { mainContent } from "./main-content.ts";

/** Parsing time grows with the square of the nesting depth. Limiting the number of tags limits that depth. */
const MAX_TAGS = 40_000;
const MAX_DEPTH = 100;
const MAX_LINK_LENGTH = 2000;
const LINE = { leadingLineBreaks: 1, trailingLineBreaks: 1 };

const LAYOUT: SelectorDefinition[] = [
  { selector: "a", format: "link" },
  { selector: "li", format: "item" },
  ...["img", "svg", "template", "select"].map((selector) => ({ selector, format: "skip" })),
  ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
  ...["title", "ul", "ol", "tr", "dt", "dd", "blockquote"].map((selector) => ({
    selector,
    format: "block",
    options: LINE,
  })),
  ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
];

export interface PageText {
  text: string;
  /** The page has more tags than are read. */
  cut: boolean;
}

/** A response's body as text, HTML reduced to its words and links, its menus only on request. Undefined if it is binary. */
export function pageText(bytes: Uint8Array, contentType: string, url: string, menus = false): PageText | undefined {
  if (/^(audio|video|font|image(?!\/svg))\/|^application\/pdf/i.test(contentType)) return undefined;
  const html = /^(text\/html|application\/xhtml)/i.test(contentType);
  const transportLayerEncodingLabel = /;\s*charset=["']?([\w:.-]+)/i.exec(contentType)?.[1];
  const options = { xml: !html, transportLayerEncodingLabel, defaultEncoding: "UTF-8" };
  const text = legacyHookDecode(bytes, sniffEncoding(bytes, options));
  if (text.includes("\0")) return undefined;
  return html || (!contentType && /^\s*<(!doctype )?html/i.test(text))
    ? readable(text, url, menus)
    : { text, cut: false };
}

// Lists and links get formatters of our own. The library's format their contents again at each level of nesting, which
// is very slow on a deeply nested page.
const item: FormatCallback = (element, walk, builder) => {
  builder.openBlock(LINE);
  builder.addInline("- ");
  walk(element.children, builder);
  builder.closeBlock(LINE);
};

function linksFrom(base: string): FormatCallback {
  return (element, walk, builder) => {
    walk(element.children, builder);
    const href: string = element.attribs?.href ?? "#";
    const link = !href.startsWith("#") && URL.canParse(href, base) ? new URL(href, base).href : "";
    if (/^(https?|nostr):/.test(link) && link.length <= MAX_LINK_LENGTH) builder.addInline(` [${link}]`);
  };
}

function readable(html: string, url: string, menus: boolean): PageText {
  const kept = html.split("<", MAX_TAGS).join("<");
  const text = convert((!menus && mainContent(kept)) || kept, {
    wordwrap: false,
    baseElements: { selectors: [] },
    limits: { maxDepth: MAX_DEPTH },
    formatters: { item, link: linksFrom(url) },
    selectors: LAYOUT,
  });
  return { text: text.trim(), cut: kept.length < html.length };
}
