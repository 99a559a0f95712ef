// The built daemon's text of PDFs that real programs made, against what Poppler's pdftotext reads in them.
import { mkdirSync } from "node:fs";
import { expect, it } from "vitest";
import { onPath, run } from "../lib/install.ts";
import {
  drawWithReportLab,
  printWithChromium,
  redrawWithCairo,
  scanWithGhostscript,
  setWithGroff,
} from "../peers/pdf-makers.ts";
import { daemonWithTools } from "./tool-results.ts";

const paragraphs = (count: number): string[] =>
  Array.from(
    { length: count },
    (_, n) =>
      `Paragraph ${n} finds that the office staff suffer a fine, difficult Tuesday, while AVA waits for train ${n * 7} to leave the old harbour town.`,
  );
const html = (texts: string[]): string => texts.map((text) => `<p>${text}</p>`).join("");
const WORLD = [
  "Zażółć gęślą jaźń, Grüße, déjà vu.",
  "Съешь ещё этих мягких булок.",
  "Γαζέες καὶ μυρτιές.",
  "Tiếng Việt “quoted” — 5 € ≤ ∞",
];
const TABLE = `<table cellpadding="8">${["Item Count Price", "Apples 12 3.50", "Pears 7 4.25"].map((row) => `<tr><td>${row.replaceAll(" ", "<td>")}`).join("")}</table>`;

const wordsOf = (text: string): string[] => text.normalize("NFC").split(/\s+/).filter(Boolean);

it("reads the words that pdftotext reads, page by page and in order, and says so of a scan", async () => {
  const { home, use } = await daemonWithTools();
  const folder = home.path("workspace");
  mkdirSync(folder, { recursive: true });
  await printWithChromium(folder, "pages.pdf", html(paragraphs(50)));
  await printWithChromium(
    folder,
    "columns.pdf",
    `<div style="columns: 2; column-gap: 4em">${html(paragraphs(30))}</div>`,
  );
  await printWithChromium(folder, "world.pdf", html(WORLD) + TABLE);
  await redrawWithCairo(folder, "cairo.pdf", "world.pdf");
  await setWithGroff(folder, "groff.pdf", `.nh\n${paragraphs(5).join("\n.sp\n")}\n.bp\nGrüße, déjà vu, mañana.\n`);
  await scanWithGhostscript(folder, "scan.pdf", "world.pdf");
  await run(onPath("pdfunite"), ["world.pdf", "scan.pdf", "mixed.pdf"], { cwd: folder });

  /** A table is read by rows, as `-layout` has it. Without that, pdftotext follows columns. */
  async function theirPages(name: string, ...flags: string[]): Promise<string[][]> {
    const { stdout } = await run(onPath("pdftotext"), [...flags, name, "-"], { cwd: folder });
    return stdout.split("\f").slice(0, -1).map(wordsOf);
  }
  async function ourText(path: string): Promise<string> {
    let text = "";
    for (let offset = 0; offset !== undefined; ) {
      const part = await use("local_file_read", { path, offset });
      expect(part).toMatchObject({ success: true });
      text += part.content;
      offset = part.next_offset;
    }
    return text;
  }

  const cases = [
    ["pages.pdf", 2],
    ["columns.pdf", 1],
    ["groff.pdf", 2],
    ["world.pdf", 1, "-layout"],
    ["cairo.pdf", 1, "-layout"],
  ] as const;
  for (const [name, leastPages, ...flags] of cases) {
    const theirs = await theirPages(name, ...flags);
    expect(theirs.length, name).toBeGreaterThanOrEqual(leastPages);
    const ours = (await ourText(name))
      .split(/\[Page \d+ of \d+\]/)
      .filter(Boolean)
      .map(wordsOf);
    console.log(`${name}: ${theirs.length} pages, ${theirs.flat().length} words`);
    expect.soft(ours, name).toEqual(theirs);
  }

  expect(await theirPages("scan.pdf")).toEqual([[]]);
  expect(await use("local_file_read", { path: "scan.pdf" })).toMatchObject({
    success: false,
    error: expect.stringMatching(/no text.*scan/),
  });
  expect(await ourText("mixed.pdf")).toMatch(/Grüße[\s\S]*Page 2 of 2 has no text/);

  await drawWithReportLab(folder, "japanese.pdf");
  expect(await theirPages("japanese.pdf")).toEqual([["Invoice", "12", "請求書"]]);
  expect(await ourText("japanese.pdf")).toMatch(/Japanese.*missing.*Invoice 12/s);
});
