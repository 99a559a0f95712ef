// Bytes as text. Windows programs save "Unicode" as UTF-16, with a byte order mark.

export type TextEncoding = "utf-8" | "utf-16le" | "utf-16be";

/**
 * The encoding that a file's byte order mark names, or else UTF-8.
 *
 * @example
 * encodingOf(Uint8Array.of(0xff, 0xfe)); // "utf-16le"
 */
export function encodingOf([first, second]: Uint8Array): TextEncoding {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

/**
 * A whole file's text, or undefined if it is binary or in another encoding. Its byte order mark is dropped, unless
 * `keepsMark` is set so that the file can be written back as it was.
 *
 * @example
 * const text = decodeText(await readFile("SKILL.md"));
 */
export function decodeText(bytes: Uint8Array, { keepsMark = false } = {}): string | undefined {
  try {
    const text = new TextDecoder(encodingOf(bytes), { fatal: true, ignoreBOM: keepsMark }).decode(bytes);
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

interface Body {
  getReader(): { read(): Promise<{ value?: Uint8Array }>; cancel(): Promise<void> };
}

/**
 * A response's body as text. Undefined if it is over `maxBytes`, and then the rest is not downloaded.
 *
 * @example
 * const json = await readTextWithin(response.body, 1_000_000);
 */
export async function readTextWithin(body: Body | null, maxBytes: number): Promise<string | undefined> {
  const reader = body?.getReader();
  const decoder = new TextDecoder();
  for (let text = "", size = 0; ; ) {
    const chunk = (await reader?.read())?.value;
    if (!chunk) return text;
    size += chunk.length;
    if (size > maxBytes) return void (await reader?.cancel());
    text += decoder.decode(chunk, { stream: true });
  }
}
