import DOMPurify from "dompurify";
import { Marked } from "marked";
import { showImageButton } from "./remote-image.ts";

const SAFE_LINK = /^(?:https?:\/\/|mailto:|nostr:)/i;
const TAGS = "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr li ol p pre strong table tbody td th thead tr ul";

/** As a link's title, marks one that was an image. */
const IMAGE = "image";

const parser = new Marked({
  breaks: true,
  // HTML is not recognised, so it is escaped and shown like any other text.
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: { checkbox: ({ checked }) => (checked ? "☑ " : "☐ ") },
  // Loading an image would tell its host whatever the address holds, so it becomes a link with a button.
  walkTokens(token) {
    if (token.type !== "image") return;
    const host = URL.canParse(token.href) ? new URL(token.href).host : "";
    const text = `Image${host && ` at ${host}`}${token.text && `: ${token.text}`}`;
    Object.assign(token, { type: "link", title: IMAGE, text, tokens: [{ type: "text", raw: text, text }] });
  },
});

export function renderMarkdown(text: string): DocumentFragment | undefined {
  const fragment = DOMPurify.sanitize(parser.parse(text, { async: false }), {
    ALLOWED_TAGS: TAGS.split(" "),
    ALLOWED_ATTR: ["href", "start", "title"],
    ADD_URI_SAFE_ATTR: ["start"],
    ALLOWED_URI_REGEXP: SAFE_LINK,
    RETURN_DOM_FRAGMENT: true,
  });
  if (!fragment) return undefined;
  for (const link of fragment.querySelectorAll("a")) {
    if (link.title === IMAGE && /^https?:/.test(link.href)) link.after(" ", showImageButton(link));
    if (link.href) Object.assign(link, { target: "_blank", rel: "noopener noreferrer", title: link.href });
    else link.replaceWith(...link.childNodes);
  }
  for (const table of fragment.querySelectorAll("table")) {
    const scroller = Object.assign(document.createElement("div"), { className: "scrolls", tabIndex: 0 });
    table.replaceWith(scroller);
    scroller.append(table);
  }
  return fragment;
}
