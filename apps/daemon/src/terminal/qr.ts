import { renderUnicodeCompact } from "uqr";

/** White on black whatever the theme: some scanners cannot read an inverted code. */
export function qrCode(text: string): string {
  const code = renderUnicodeCompact(text, { border: 2 });
  return process.stdout.hasColors?.() ? code.replace(/.+/g, "\x1b[97;40m$&\x1b[0m") : code;
}

/** The code of a Lightning invoice that ends a text on a line of its own, as in the agent's requests for sats. */
export function invoiceCodeIn(text: string): string | undefined {
  const invoice = /\n\n(ln(?:bc|tb)[a-z\d]{100,1500})$/.exec(text)?.[1];
  // In capitals, the code is smaller.
  return invoice && qrCode(`lightning:${invoice}`.toUpperCase());
}
