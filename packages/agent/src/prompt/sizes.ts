// How a model's window is shared out. `room` is the input that fits in it, and is undefined while it is unknown.
// `free` is what the system text and the tools leave of that.

/** Results are JSON with ids in it, which runs fewer bytes to a token than prose does. */
const BYTES_PER_TOKEN = 3;
const SMALLEST_RESULT_BYTES = 1500;
const SMALLEST_THREAD_TOKENS = 400;

export const freeOf = (room: number | undefined, taken: number): number => (room ?? Number.POSITIVE_INFINITY) - taken;

/** Tool schemas. The rest is for the system text, the message and some of the thread. */
export const toolTokens = (room: number | undefined): number => freeOf(room, 0) * 0.75;

/** A thread past this size is summarised. The rest is for the next message and its results. */
export const threadTokens = (free: number, limit: number): number =>
  Math.min(limit, Math.max(SMALLEST_THREAD_TOKENS, Math.floor(free * 0.7)));

/** A message's attachments. */
export const attachmentTokens = (free: number): number => Math.max(SMALLEST_THREAD_TOKENS, free * 0.6);

/** One tool result. */
export const resultBytes = (free: number): number =>
  Math.max(SMALLEST_RESULT_BYTES, Math.floor(free * 0.6 * BYTES_PER_TOKEN));
