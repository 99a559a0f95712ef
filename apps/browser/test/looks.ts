import { join } from "node:path";
import axe from "axe-core";
import { expect } from "vitest";

/** The first two are always checked. The last of either list is a phone's, where the page is left. */
const LOOKS = [
  { colorScheme: "light", width: 1280, height: 800 },
  { colorScheme: "dark", width: 320, height: 640 },
  { colorScheme: "dark", width: 1280, height: 800 },
  { colorScheme: "light", width: 390, height: 844 },
  { colorScheme: "dark", width: 390, height: 844 },
  { colorScheme: "light", width: 320, height: 640 },
];
/** A folder to keep a picture of every view in. All six looks are then checked. */
const PICTURES = process.env.DIDACTYL_SCREENSHOTS;

/** Runs in the page, and describes each fault of the layout. */
function layoutFaults() {
  const isShown = (element) => element.checkVisibility() && !element.closest(".unseen");
  const all = (selector) => [...document.querySelectorAll(selector)].filter(isShown);
  const box = (element) => element.getBoundingClientRect();
  const named = (fault) => (element) => `${fault}: ${element.outerHTML.slice(0, 120)}`;

  const tooWide = all("html, main, .transcript, aside").filter((each) => each.scrollWidth > each.clientWidth);
  const wrapped = all("nav").filter((nav) =>
    [...nav.children].some((tab) => box(tab).top >= box(nav.children[0]).bottom),
  );

  const parts = all(".brand, .masthead nav, .masthead-end > *");
  const meets = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  const overlapping = parts.filter((a) => parts.some((b) => a !== b && meets(box(a), box(b))));

  // Keys and addresses may break anywhere. Words may not.
  const broken = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text = texts.nextNode(); text; text = texts.nextNode()) {
    if (!isShown(text.parentElement)) continue;
    for (const { 0: word, index } of text.data.matchAll(/(?<!\S)[a-z]{2,14}(?!\S)/gi)) {
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) broken.push(`broken word: ${word}`);
    }
  }

  const isInSentence = (each) => each.matches("a") && getComputedStyle(each).display === "inline";
  const small = all("a, button, input, select, textarea, summary").filter((each) => {
    const { width, height } = box(each.closest("label") ?? each);
    return innerWidth < 500 && Math.min(width, height) < 43.9 && !isInSentence(each);
  });

  return [
    ...tooWide.map(named("too wide")),
    ...wrapped.map(named("more than one row")),
    ...overlapping.map(named("overlaps")),
    ...small.map(named("under 44 px")),
    ...broken,
  ];
}

/** Fails the test if axe finds anything in what the page shows, or if its layout is at fault. */
export async function checkLooks(page, name) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  for (const { colorScheme, width, height } of PICTURES ? LOOKS : LOOKS.slice(0, 2)) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height });
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
    const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    if (PICTURES) await page.screenshot({ path: join(PICTURES, `${name}-${colorScheme}-${width}.png`) });
    expect.soft([...found, ...(await page.evaluate(layoutFaults))], `${name}, ${colorScheme}, ${width}`).toEqual([]);
  }
}
