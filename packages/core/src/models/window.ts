// A model's window is one number: set by its owner, told by its server, or learned from a refusal. Sizes are
// estimated without a tokenizer, so the server's own counts say how far off the estimate runs for this model.
import { codeOf } from "@didactyl/util";
import type { ModelWindow } from "../model.ts";
import { tokensOfRequest } from "../tokens.ts";
import type { Client } from "./options.ts";

/** No chat model holds less. A refusal of a shorter request says nothing about the window. */
const SMALLEST_GUESS = 2048;
/** Below this, a count is mostly the chat template's own text. */
const SHORTEST_SAMPLE = 500;
const MAX_SCALE = 4;

/** In all of these, `size` is a request's size by our estimate. */
export interface WindowTracker {
  current(): ModelWindow | undefined;
  /** Sets a window that was stated outright. */
  state(tokens: number, source: ModelWindow["source"]): void;
  /** The server took a request, and counted `counted` tokens in it if it said. */
  accepted(size: number, counted?: number): void;
  /** The server refused a request as too long, and named `limit` if it said. */
  overflowed(size: number, limit?: number): void;
  /** The most that an answer to a request may take. */
  answerTokens(size: number): number;
}

const answerReserve = (tokens: number): number => Math.min(8192, Math.floor(tokens / 8));

export function windowTracker(): WindowTracker {
  let known: Omit<ModelWindow, "room"> | undefined;
  /** The server's tokens for each one of ours. Never under 1, since some servers leave cached tokens uncounted. */
  let scale = 1;
  let largestAccepted = 0;
  /** Below the smallest request that overflowed. */
  let ceiling = Number.POSITIVE_INFINITY;

  function current(): ModelWindow | undefined {
    if (!known) return undefined;
    return { ...known, room: Math.floor(Math.min(ceiling, (known.tokens - answerReserve(known.tokens)) / scale)) };
  }

  return {
    current,
    state(tokens, source) {
      known = { tokens, source };
    },
    accepted(size, counted) {
      largestAccepted = Math.max(largestAccepted, size);
      if (counted && size >= SHORTEST_SAMPLE) scale = Math.min(MAX_SCALE, Math.max(1, counted / size));
    },
    overflowed(size, limit) {
      // A request that is known to be too long teaches nothing new.
      if (!limit && known && size * scale > known.tokens) return;
      const fits = largestAccepted < size ? Math.max(largestAccepted, size * 0.75) : size * 0.75;
      const tokens = limit ?? Math.max(SMALLEST_GUESS, Math.round(fits * scale));
      // Changing a stated window would make Ollama load its model again, so a wrong estimate only lowers the room.
      if (!known || (tokens < known.tokens && (limit || known.source === "refusal" || tokens < known.tokens / 2)))
        known = { tokens, source: "refusal" };
      if (size <= (current()?.room ?? 0)) ceiling = Math.max(SMALLEST_GUESS / 2, size * 0.8);
    },
    answerTokens: (size) =>
      known
        ? Math.max(answerReserve(known.tokens), Math.floor(known.tokens - 1.1 * scale * size))
        : Number.POSITIVE_INFINITY,
  };
}

/** Gives a window to a model that has none: the one that is set, or one learned from its `context_overflow` errors. */
export function withWindow(model: Client, contextTokens?: number): Client {
  const tracker = windowTracker();
  if (contextTokens) tracker.state(contextTokens, "settings");
  return {
    get name() {
      return model.name;
    },
    async window() {
      const [ours, own] = [tracker.current(), await model.window?.()];
      return own && !(ours && ours.room < own.room) ? own : ours;
    },
    async complete(request, patience) {
      if (model.window) return model.complete(request, patience);
      try {
        const completion = await model.complete(request);
        tracker.accepted(tokensOfRequest(request), completion.usage?.input);
        return completion;
      } catch (error) {
        if (codeOf(error) === "context_overflow") tracker.overflowed(tokensOfRequest(request));
        throw error;
      }
    },
  };
}
