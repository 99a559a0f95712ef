// A client's calls that have no result yet.
import { DidactylError } from "@didactyl/util";
import type { Call, Result } from "./protocol.ts";
import { RESULT_SCHEMAS } from "./shapes.ts";

export interface OpenCalls {
  add(method: string, input: unknown[]): Promise<unknown>;
  /** All of them, for a request. From then on, a server may have acted on them. */
  toSend(): Call[];
  hasUnsent(): boolean;
  isEmpty(): boolean;
  settle(result: Result): void;
  /** The server that had them is gone. Only a message is safe to send again, and only to the journal that knows its id. */
  onNewServer(isSameJournal: boolean): void;
  failAll(code: string, reason: string): void;
}

interface OpenCall extends Call {
  isSent: boolean;
  resolve(value: unknown): void;
  reject(error: Error): void;
}

const REPEATABLE = ["ask", "askWith", "abort"];
const MAY_HAVE_BEGUN = "It may have begun on this, so check before you try again.";

export function createOpenCalls(): OpenCalls {
  const open = new Map<number, OpenCall>();
  let lastId = 0;

  function fail(call: OpenCall, code: string, reason: string): void {
    open.delete(call.id);
    call.reject(new DidactylError(code, call.isSent ? `${reason} ${MAY_HAVE_BEGUN}` : reason));
  }

  return {
    add: (method, input) =>
      new Promise((resolve, reject) => {
        // A copy, which also throws now what JSON cannot hold.
        const copy: unknown[] = JSON.parse(JSON.stringify(input));
        open.set(++lastId, { id: lastId, method, input: copy, isSent: false, resolve, reject });
      }),
    toSend: () =>
      [...open.values()].map((call) => {
        call.isSent = true;
        return { id: call.id, method: call.method, input: call.input };
      }),
    hasUnsent: () => [...open.values()].some(({ isSent }) => !isSent),
    isEmpty: () => open.size === 0,
    settle({ id, value, error }) {
      const call = open.get(id);
      if (!call) return;
      open.delete(id);
      if (error) call.reject(new DidactylError(error.code, error.message));
      else if (RESULT_SCHEMAS.get(call.method)?.safeParse(value).error)
        call.reject(new DidactylError("bad_response", `The agent's answer to ${call.method} could not be read.`));
      else call.resolve(value);
    },
    onNewServer(isSameJournal) {
      for (const call of open.values()) {
        if (REPEATABLE.includes(call.method) && isSameJournal) call.isSent = false;
        else if (call.isSent) fail(call, "interrupted", "The agent was restarted or moved before it answered.");
      }
    },
    failAll(code, reason) {
      for (const call of open.values()) fail(call, code, reason);
    },
  };
}
