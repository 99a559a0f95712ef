import { stripVTControlCharacters } from "node:util";
import { renderUnicodeCompact } from "uqr";

/** White on black whatever the theme: some scanners cannot read an inverted code. */
export function qrCode(text: string): string {
  const code = renderUnicodeCompact(text, { border: 2 });
  return process.stdout.hasColors?.() ? code.replace(/.+/g, "\x1b[97;40m$&\x1b[0m") : code;
}

/** The blank line and the prompt that follow a code. */
const ROWS_BELOW = 2;

/**
 * The code of a Lightning invoice that ends a text on a line of its own, as in the agent's requests for sats. It is taller
 * than a terminal of 24 rows, so it comes with what to do if it does not fit.
 */
export function invoiceCodeIn(
  text: string,
  screen: { rows: number; columns: number } = process.stdout,
): string | undefined {
  const invoice = /\n\n(ln(?:bc|tb)[a-z\d]{100,1500})$/.exec(text)?.[1];
  if (!invoice) return undefined;
  // In capitals, the code is smaller.
  const code = qrCode(`lightning:${invoice}`.toUpperCase());
  const lines = stripVTControlCharacters(code).split("\n");
  const width = lines[0]?.length ?? 0;
  if (width > screen.columns) return `Its QR code needs a window ${width} columns wide.`;
  if (lines.length + ROWS_BELOW > screen.rows)
    return `${code}\nTo scan this invoice, zoom out or make the window ${lines.length + ROWS_BELOW + 1} rows tall.`;
  return code;
}
