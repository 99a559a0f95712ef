// A server may send a burst, such as one large result, but not a steady stream: reading that would starve the agent.

const BURST_BYTES = 24_000_000;
const BYTES_PER_MS = 200;
/** What a line counts for on top of its length. A message has to be parsed, and a line of a log does not. */
export const LINE_BYTES = { message: 2000, log: 200 };
const NEWLINE = 0x0a;

export const FLOODED = "It flooded its output (too much, too fast, or over 10 MB in one message), so it was ended.";

/** Measures what one connection to a server sends. */
export interface FloodMeter {
  /** False if the server is flooding, and the chunk must not be read. */
  admits(chunk: Uint8Array, lineBytes: number): boolean;
  /** Allows a whole burst again, for the answer to a call. */
  reset(): void;
  /** Counts the server as flooding, as for a message that is too long. */
  trip(): void;
  /** Fires once the server has flooded. */
  signal: AbortSignal;
}

export function createFloodMeter(): FloodMeter {
  const flooded = new AbortController();
  let used = 0;
  let measuredAt = performance.now();
  const trip = (): void => flooded.abort(new Error(FLOODED));
  return {
    trip,
    signal: flooded.signal,
    reset() {
      used = 0;
    },
    admits(chunk, lineBytes) {
      const now = performance.now();
      used = Math.max(0, used - (now - measuredAt) * BYTES_PER_MS) + chunk.length;
      measuredAt = now;
      for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) used += lineBytes;
      if (used > BURST_BYTES) trip();
      return !flooded.signal.aborted;
    },
  };
}

/** A `fetch` whose bodies fail once the server floods. */
export function meteredFetch(meter: FloodMeter): (url: string | URL, init?: RequestInit) => Promise<Response> {
  return async (url, init) => {
    meter.signal.throwIfAborted();
    const response = await fetch(url, init);
    if (!response.body) return response;
    // An event takes about three lines. Any other body is one message, however it is laid out.
    const isStream = response.headers.get("content-type")?.includes("text/event-stream");
    const metered = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        if (meter.admits(chunk, isStream ? LINE_BYTES.message / 3 : 0)) stream.enqueue(chunk);
        else stream.error(meter.signal.reason);
      },
    });
    return new Response(response.body.pipeThrough(metered), response);
  };
}
