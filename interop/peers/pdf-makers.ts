// Programs that make PDFs. Each works in `folder`, on local files alone, and writes the file `name` there.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { onPath, run } from "../lib/install.ts";

export async function printWithChromium(folder: string, name: string, html: string): Promise<void> {
  const page = join(folder, `${name}.html`);
  await writeFile(page, `<!doctype html><meta charset="utf-8"><body style="font-family: 'DejaVu Serif'">${html}`);
  const offline = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
  ];
  const own = ["--headless", "--no-sandbox", `--user-data-dir=${join(folder, "profile")}`];
  const print = ["--no-pdf-header-footer", `--print-to-pdf=${join(folder, name)}`, pathToFileURL(page).href];
  await run(process.env.DIDACTYL_CHROMIUM ?? onPath("chromium"), [...own, ...offline, ...print]);
}

/** groff kerns, and sets "fi" as one glyph. Ghostscript makes the PDF. */
export async function setWithGroff(folder: string, name: string, source: string): Promise<void> {
  await writeFile(join(folder, "source.roff"), source);
  const { stdout } = await run(onPath("groff"), ["-Tps", "-Kutf8", "source.roff"], { cwd: folder });
  await writeFile(join(folder, "source.ps"), stdout);
  await run(onPath("ps2pdf"), ["source.ps", name], { cwd: folder });
}

export async function redrawWithCairo(folder: string, name: string, original: string): Promise<void> {
  await run(onPath("pdftocairo"), ["-pdf", original, name], { cwd: folder });
}

/** Pictures of the pages, as a scanner gives. */
export async function scanWithGhostscript(folder: string, name: string, original: string): Promise<void> {
  await run(onPath("gs"), ["-q", "-sDEVICE=pdfimage8", "-r72", "-o", name, original], { cwd: folder });
}

/** A line of English and one of Japanese, whose font is not embedded and names one of Adobe's character maps. */
export async function drawWithReportLab(folder: string, name: string): Promise<void> {
  const script = `from reportlab.pdfgen.canvas import Canvas
from reportlab.pdfbase import pdfmetrics, cidfonts
pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("HeiseiMin-W3"))
page = Canvas("${name}")
page.drawString(72, 750, "Invoice 12")
page.setFont("HeiseiMin-W3", 12)
page.drawString(72, 700, "請求書")
page.save()`;
  await run("/usr/bin/python3", ["-c", script], { cwd: folder });
}
