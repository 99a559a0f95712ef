// A link over a connection that belongs to an app's own relay pool.
//
// Such libraries report an EOSE or an OK that no relay sent, after a timeout or a close, and repeat requests in their
// own way. So an adapter uses none of their requests. It passes frames to and from the socket, and all else is the same
// code as in `relayPool`.

import { MAX_FRAME_CHARACTERS, messageOf, parseJson } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { type Dial, STOPPED_ANSWERING } from "./link.ts";

/** An open connection of the app's. */
export interface SharedConnection {
  /** The NIP-42 challenge, if the relay has sent one already. */
  challenge?: string | null;
  send(frame: unknown[]): void;
  /** Closes it for the app too, so that the pool makes a new one. */
  drop(): void;
}

export interface Borrower {
  onOpen(connection: SharedConnection): void;
  /** Gets every frame from the relay, the app's too, as text or parsed. */
  onFrame(frame: unknown): void;
  onEnd(reason: string): void;
  /** Aborted when the connection is no longer needed. The pool then treats it as if we had never used it. */
  released: AbortSignal;
}

/** Gets a pool's connection to a relay, and keeps it open until it is released. It may throw or reject. */
export type Lend = (url: string, borrower: Borrower) => void | Promise<void>;

export function borrowFrom(lend: Lend): Dial {
  return (url, handlers) => {
    const idPrefix = `${bytesToHex(randomBytes(6))}:`;
    const openRequests = new Set<unknown>();
    const released = new AbortController();
    let connection: SharedConnection | undefined;
    let ended = false;

    function end(reason: string): void {
      if (ended) return;
      ended = true;
      for (const id of openRequests) connection?.send(["CLOSE", id]);
      if (reason === STOPPED_ANSWERING) connection?.drop();
      connection = undefined;
      released.abort();
      handlers.onEnd(reason);
    }

    /** Empty for an event that the app asked for, which is not worth parsing. Undefined for what cannot be read. */
    function textOf(frame: unknown): string | undefined {
      if (Array.isArray(frame)) {
        return frame[0] === "EVENT" && !openRequests.has(frame[1]) ? "" : textOf(JSON.stringify(frame));
      }
      if (typeof frame !== "string" || frame.length > MAX_FRAME_CHARACTERS) return undefined;
      return frame.startsWith('["EVENT","') && !frame.startsWith(`["EVENT","${idPrefix}`) ? "" : frame;
    }

    const borrower: Borrower = {
      released: released.signal,
      onOpen(opened) {
        if (connection || ended) return;
        connection = opened;
        handlers.onOpen();
        if (opened.challenge) borrower.onFrame(["AUTH", opened.challenge]);
      },
      onFrame(frame) {
        if (!connection) return;
        const text = textOf(frame);
        const closed = text?.slice(0, 20).includes('"CLOSED"') && parseJson(text);
        if (Array.isArray(closed) && closed[0] === "CLOSED") openRequests.delete(closed[1]);
        handlers.onMessage(text);
      },
      onEnd(reason) {
        openRequests.clear();
        end(reason);
      },
    };
    // Not at once, since no handler may be called before this has returned.
    Promise.resolve()
      .then(() => (ended ? undefined : lend(url, borrower)))
      .catch((error) => end(messageOf(error)));

    return {
      idPrefix,
      end,
      isOpen: () => connection !== undefined,
      sendJson(frame) {
        if (!connection || !Array.isArray(frame)) return;
        if (frame[0] === "REQ") openRequests.add(frame[1]);
        if (frame[0] === "CLOSE") openRequests.delete(frame[1]);
        connection.send(frame);
      },
    };
  };
}
