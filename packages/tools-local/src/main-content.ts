// Takes the menus off a page. Mozilla's Readability finds an article, but on any other page it also picks something
// and drops the rest. So its choice is used only if it holds nearly all of the page's own text. A list, a shop or a
// table of prices loses just the parts that are marked as menus.
import { Readability } from "@mozilla/readability";
import { Parser } from "htmlparser2";
import { parseHTML } from "linkedom/worker";

/** The little of the DOM that is used here. Packages are compiled without its types. */
interface Element {
  className: string;
  id: string;
  textContent: string;
  innerHTML: string;
  querySelector(selector: string): Element | null;
  querySelectorAll(selector: string): Element[];
  closest(selector: string): Element | null;
  matches(selector: string): boolean;
  remove(): void;
}

// Readability cannot be interrupted, so what its time grows with is limited instead.
const MAX_DEPTH = 60;
const MAX_ELEMENTS = 12_000;
/** The depths of all elements, added up. */
const MAX_WEIGHT = 150_000;

const NOT_TEXT = "script, style, template, svg, select, iframe, title";
const MENU = "nav, [role=navigation], [role=menu], [role=menubar]";
const MARGIN = "header, footer, aside, [role=banner], [role=contentinfo], [role=complementary]";
const MENU_NAME =
  /(^|[^a-z])((top|main|site|sub|side)?(nav|navbar|navigation|menu)|sidebar|footer|breadcrumbs?)($|[^a-z])/i;
const CONTENT = "main, [role=main], h1";
/** The share of a page's text that an article must hold. */
const NEARLY_ALL = 0.85;
const LONG_ARTICLE = 1000;

const lengthOf = (elements: Element[]): number =>
  elements.reduce((sum, { textContent }) => sum + textContent.replace(/\s+/g, "").length, 0);

function measure(element: Element): { all: number; prose: number; cells: number } {
  const all = lengthOf([element]);
  const prose = all - lengthOf(element.querySelectorAll("a"));
  return { all, prose, cells: element.querySelectorAll("td").filter((cell) => /\d/.test(cell.textContent)).length };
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

function removeMenus(body: Element): void {
  // What hides under such a name may be a restaurant's menu or a shop's hours, so it must also be mostly links.
  function isMenu(element: Element): boolean {
    const isMarked = element.matches(MENU);
    if (!isMarked && !element.matches(MARGIN) && !MENU_NAME.test(`${element.className} ${element.id}`)) return false;
    if (element.querySelector(CONTENT) || (!isMarked && element.closest("main, [role=main]"))) return false;
    const { all, prose } = measure(element);
    return prose <= all / 2 || (isMarked && prose < LONG_ARTICLE);
  }
  for (const element of body.querySelectorAll("nav, header, footer, aside, div, ul, ol, section, table, [role]"))
    if (isMenu(element)) element.remove();
}

function articleIn(document: unknown, body: Element): string | undefined {
  for (const margin of body.querySelectorAll(MARGIN))
    if (!margin.closest("article, main, [role=main]")) margin.remove();
  const page = measure(body.querySelector("main, [role=main]") ?? body);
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
  return isWhole && found.prose >= LONG_ARTICLE / 4 && found.cells >= page.cells ? content.innerHTML : undefined;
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
  removeMenus(body);
  if (lengthOf([body]) === 0) return undefined;
  const plain = body.innerHTML;
  const isAffordable = cost.elements <= MAX_ELEMENTS && cost.weight <= MAX_WEIGHT;
  const article = isAffordable ? articleIn(document, body) : undefined;
  return `<title>${title.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</title>${article ?? plain}`;
}
