/** A file's text, or undefined if it is not UTF-8 text. A BOM is kept, so the text encodes to the same bytes again. */
export function textIn(bytes: Uint8Array): string | undefined {
  try {
    return bytes.includes(0) ? undefined : new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
