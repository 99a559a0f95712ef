import { join } from "node:path";
import axe from "axe-core";
import { expect } from "vitest";

const LOOKS = [
  { colorScheme: "light", width: 1280, height: 800 },
  { colorScheme: "dark", width: 375, height: 740 },
  { colorScheme: "dark", width: 1280, height: 800 },
  { colorScheme: "light", width: 375, height: 740 },
];
/** A folder to keep a picture of every view in. All four looks are then checked, and otherwise the first two. */
const PICTURES = process.env.DIDACTYL_SCREENSHOTS;

/** Fails the test if axe finds anything in what the page shows, or if that overflows a phone. */
export async function checkLooks(page, name) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  for (const { colorScheme, width, height } of PICTURES ? LOOKS : LOOKS.slice(0, 2)) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height });
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
    const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    if (PICTURES) await page.screenshot({ path: join(PICTURES, `${name}-${colorScheme}-${width}.png`) });
    expect.soft(found, `${name}, ${colorScheme}, ${width}`).toEqual([]);
    const tooWide = await page
      .locator("html, main, nav, .transcript, aside")
      .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.tagName));
    expect.soft(tooWide, `${name} at ${width}`).toEqual([]);
  }
}
