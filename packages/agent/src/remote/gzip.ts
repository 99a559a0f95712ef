import { base64 } from "@scure/base";

const MAX_BYTES = 32 * 1024 * 1024;

/** The text, compressed and in base64. */
export async function gzipped(text: string): Promise<string> {
  const stream = new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"));
  return base64.encode(new Uint8Array(await new Response(stream).arrayBuffer()));
}

/** Rejects as soon as the text turns out to be too long. */
export function gunzipped(packed: string): Promise<string> {
  let bytes = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      bytes += chunk.length;
      if (bytes > MAX_BYTES) throw new Error("The text is too long.");
      output.enqueue(chunk);
    },
  });
  const stream = new Blob([Uint8Array.from(base64.decode(packed))]).stream();
  return new Response(stream.pipeThrough(new DecompressionStream("gzip")).pipeThrough(limit)).text();
}
