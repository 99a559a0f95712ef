import { DidactylError, messageOf } from "@didactyl/util";
import { Agent, buildConnector, fetch as undiciFetch } from "undici";
import type { AddressGuard } from "./guard.ts";

/** A `fetch` whose every socket passes the guard. A redirect to another origin needs a new socket, so it does too. */
export function fetchThrough(guard: AddressGuard): typeof fetch {
  const dispatcher = new Agent({
    connect(target, callback) {
      try {
        buildConnector({ lookup: guard(new URL(`${target.protocol}//${target.host}`)) })(target, callback);
      } catch (error) {
        // undici is still setting up the request, and expects to hear later.
        queueMicrotask(() => callback(error as Error, null));
      }
    },
  });
  // The two sets of types describe the same standard classes.
  const send = undiciFetch as unknown as (url: URL, init: object) => Promise<Response>;

  return async (input, init) => {
    // undici does not know the runtime's own Request class, so it gets the parts.
    const request = input instanceof Request ? new Request(input, init) : undefined;
    const url = new URL(request?.url ?? String(input));
    if (!/^https?:$/.test(url.protocol)) throw new DidactylError("bad_url", "Use an http or https address.");
    try {
      return await send(url, { duplex: "half", ...(request ? partsOf(request) : init), dispatcher });
    } catch (error) {
      // "fetch failed" tells a model nothing: the reason is in the cause.
      if (!(error instanceof TypeError && error.cause)) throw error;
      if (error.cause instanceof DidactylError) throw error.cause;
      const cause = error.cause instanceof AggregateError ? error.cause.errors[0] : error.cause;
      throw new TypeError(`The request to ${url.host} failed: ${messageOf(cause)}`, { cause });
    }
  };
}

function partsOf({ method, headers, body, redirect, signal }: Request): RequestInit {
  return { method, headers: [...headers], body, redirect, signal };
}
