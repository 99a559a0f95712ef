// Takes the menus off a page. Mozilla's Readability finds an article, but on any other page it also picks something
// and drops the rest. So its choice is used only if it holds nearly all of the page's own text. A list, a shop or a
// table of prices loses just the parts that are marked as menus. The few words around an article, which may be its
// price or "sold out", follow it.
import { Readability } from "@mozilla/readability";
import { Parser } from "htmlparser2";
import { parseHTML } from "linkedom/worker";

/** The little of the DOM that is used here. Packages are compiled without its types. */
interface Element {
  nodeType: number;
  nodeName: string;
  textContent: string;
  innerHTML: string;
  childNodes: Element[];
  getAttribute(name: string): string | null;
  querySelector(selector: string): Element | null;
  querySelectorAll(selector: string): Element[];
  closest(selector: string): Element | null;
  normalize(): void;
  remove(): void;
}

// Readability cannot be interrupted, so what its time grows with is limited instead.
const MAX_DEPTH = 60;
const MAX_ELEMENTS = 8000;
/** The depths of all elements, added up. */
const MAX_WEIGHT = 100_000;

const ELEMENT_NODE = 1;
const NOT_TEXT = "script, style, template, svg, select, iframe, title";
const MAIN = "main, [role=main]";
// These hold names of tags and of roles.
const MENUS = ["nav", "navigation", "menu", "menubar"];
const HEAD_AND_FOOT = ["header", "footer", "banner", "contentinfo"];
const MARGINS = [...HEAD_AND_FOOT, "aside", "complementary"];
const BLOCKS = ["div", "ul", "ol", "section", "table"];
const MENU_NAME =
  /(^|[^a-z])((top|main|site|sub|side)?(nav|navbar|navigation|menu)|sidebar|footer|breadcrumbs?)($|[^a-z])/i;
const NOT_SHOWN = "[hidden], [aria-hidden=true], dialog";
const COOKIE_NOTICE = /cookie|consent/i;
/** The share of a page's text that an article must hold. */
const NEARLY_ALL = 0.85;
const LONG_ARTICLE = 1000;

interface Size {
  /** Characters other than spaces, and those of them that are in no link. */
  all: number;
  prose: number;
  /** Table cells with a number in them. */
  cells: number;
  hasDigit: boolean;
  /** It holds the page's heading or its main part. */
  isContent: boolean;
}

const kindsOf = (element: Element): string[] => [element.nodeName.toLowerCase(), element.getAttribute("role") ?? ""];
const isOneOf = (element: Element, kinds: string[]): boolean => kindsOf(element).some((kind) => kinds.includes(kind));
const namesOf = (element: Element): string => `${element.getAttribute("class")} ${element.getAttribute("id")}`;
const escaped = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

/** Measures an element in one pass, and tells `visit` of each element in it. */
function measure(
  node: Element,
  visit?: (element: Element, size: Size, isInMain: boolean) => void,
  isInMain = false,
): Size {
  const size: Size = { all: 0, prose: 0, cells: 0, hasDigit: false, isContent: false };
  if (node.nodeType !== ELEMENT_NODE) {
    const text = node.nodeName === "#text" ? node.textContent.replace(/\s+/g, "") : "";
    return { ...size, all: text.length, prose: text.length, hasDigit: /\d/.test(text) };
  }
  const kinds = kindsOf(node);
  size.isContent = kinds.includes("main") || kinds.includes("h1");
  for (const child of [...node.childNodes]) {
    const inner = measure(child, visit, isInMain || kinds.includes("main"));
    size.all += inner.all;
    size.prose += kinds.includes("a") ? 0 : inner.prose;
    size.cells += inner.cells;
    size.hasDigit ||= inner.hasDigit;
    size.isContent ||= inner.isContent;
  }
  if (kinds.includes("td") && size.hasDigit) size.cells++;
  visit?.(node, size, isInMain);
  return size;
}

/** Undefined if the page is nested too deeply, which this finds out without reading on or building a tree. */
function costOf(html: string): { elements: number; weight: number } | undefined {
  const cost = { elements: 0, weight: 0, isTooDeep: false };
  let depth = 0;
  const parser = new Parser({
    onopentagname() {
      cost.elements++;
      cost.weight += ++depth;
      cost.isTooDeep ||= depth > MAX_DEPTH;
      if (cost.isTooDeep) parser.pause();
    },
    onclosetag: () => void depth--,
  });
  parser.write(html);
  return cost.isTooDeep ? undefined : cost;
}

function removeIfMenu(element: Element, { all, prose, isContent }: Size, isInMain: boolean): void {
  if (isContent) return;
  const isNamed = isOneOf(element, BLOCKS) && MENU_NAME.test(namesOf(element));
  // A name alone proves little: it may be a restaurant's menu, or a footer with a shop's hours.
  const isLikely = !isInMain && (isNamed || isOneOf(element, MARGINS)) && prose <= all / 2;
  if (isLikely || (isOneOf(element, MENUS) && prose < LONG_ARTICLE)) element.remove();
}

/** The pieces of text in a node that hold a letter, a digit or a currency's sign, apart from those in `skipped`. */
function textsIn(node: Element, skipped?: Set<Element>): string[] {
  if (node.nodeName === "#text") return /[\p{L}\p{N}\p{Sc}]/u.test(node.textContent) ? [node.textContent.trim()] : [];
  return skipped?.has(node) ? [] : [...node.childNodes].flatMap((child) => textsIn(child, skipped));
}

/** What a page says in its own words: not its links, their captions in a list, its head and foot, or a cookie notice. */
function ownTexts(body: Element): string[] {
  const skipped = new Set(body.querySelectorAll(NOT_SHOWN));
  measure(body, (element, { all, prose, isContent }, isInMain) => {
    const isNotice = all < LONG_ARTICLE && COOKIE_NOTICE.test(namesOf(element));
    const isFrame = !isContent && !isInMain && (isOneOf(element, HEAD_AND_FOOT) || isNotice);
    if (isFrame || isOneOf(element, ["a"]) || (isOneOf(element, ["li"]) && prose <= all / 2)) skipped.add(element);
  });
  return textsIn(body, skipped);
}

function articleIn(document: unknown, body: Element): string | undefined {
  // The parser splits text at each entity.
  body.normalize();
  const texts = ownTexts(body);
  measure(body, (element, { isContent }, isInMain) => {
    const isMargin = isOneOf(element, MARGINS);
    if (isMargin && !isContent && !isInMain && !element.closest("article")) element.remove();
  });
  const page = measure(body.querySelector(MAIN) ?? body);
  const reader = new Readability(document as never, {
    disableJSONLD: true,
    serializer: (node) => node as unknown as Element,
  });
  const content = reader.parse()?.content;
  if (!content) return undefined;
  const found = measure(content);
  // Around a long text, links that it leaves out are taken for a menu that was not marked as one.
  const isWhole =
    found.prose >= page.prose * NEARLY_ALL && (found.all >= page.all * NEARLY_ALL || found.prose >= LONG_ARTICLE);
  if (!isWhole || found.prose < LONG_ARTICLE / 4 || found.cells < page.cells) return undefined;
  const html = content.innerHTML;
  const held = new Set(textsIn(content));
  // Readability joins some pieces, and on a second attempt parses the page anew.
  content.normalize();
  for (const text of textsIn(content)) held.add(text);
  const rest = texts.filter((text) => !held.has(text)).map(escaped);
  return rest.length > 0 ? `${html}<p>Elsewhere on the page:<br>${rest.join("<br>")}</p>` : html;
}

/** The page without its menus, as HTML. Undefined if it is too deep for that, or is nothing but menus. */
export function mainContent(html: string): string | undefined {
  const cost = costOf(html);
  if (!cost) return undefined;
  // The parser adds no missing html or body element, and does not mind a second one.
  const { document } = parseHTML(`<html><body>${html}</body></html>`) as unknown as {
    document: Element & { body: Element };
  };
  const { body } = document;
  const title = body.querySelectorAll("title").find((each) => !each.closest("svg"))?.textContent ?? "";
  for (const element of body.querySelectorAll(NOT_TEXT)) element.remove();
  measure(body, removeIfMenu);
  if (!body.textContent.trim()) return undefined;
  const plain = body.innerHTML;
  const isAffordable = cost.elements <= MAX_ELEMENTS && cost.weight <= MAX_WEIGHT;
  const article = isAffordable ? articleIn(document, body) : undefined;
  return `<title>${escaped(title)}</title>${article ?? plain}`;
}
