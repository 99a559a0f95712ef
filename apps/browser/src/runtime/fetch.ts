import { DidactylError, isPrivateHost } from "@didactyl/util";

const PROBE_MS = 3000;
const LOOPBACK = /^(localhost|.*\.localhost|127\.[\d.]+|\[::1\])$/;
const ANONYMOUS = { credentials: "omit", referrerPolicy: "no-referrer" } as const;

const urlOf = (input: RequestInfo | URL): URL => new URL(input instanceof Request ? input.url : input);

/** A browser tells a script nothing about a failed request, so the cause is worked out. */
async function causeOfFailure(url: URL): Promise<"mixed" | "cors" | "away"> {
  // A request whose answer stays hidden is exempt from CORS, so it fails only if nothing can be reached.
  const probe = { ...ANONYMOUS, method: "HEAD", mode: "no-cors", signal: AbortSignal.timeout(PROBE_MS) } as const;
  if (await fetch(url.origin, probe).catch(() => undefined)) return "cors";
  return location.protocol === "https:" && url.protocol === "http:" && !LOOPBACK.test(url.hostname) ? "mixed" : "away";
}

/** `fetch` for the model's endpoints, whose failures say what to do. */
export const modelFetch: typeof fetch = async (input, init) => {
  try {
    return await fetch(input, { ...init, ...ANONYMOUS });
  } catch (error) {
    if (init?.signal?.aborted) throw error;
    const reasons = {
      cors: `it does not take requests from this page (CORS). For Ollama, restart it with OLLAMA_ORIGINS=${location.origin}. For another server, allow that origin in its settings, or use a proxy of your own that does`,
      mixed:
        "this page is on https, so the browser blocks plain http (mixed content). Use an https address, such as a proxy of your own, or reach the server as localhost",
      away: navigator.onLine ? "nothing answers there" : "this device is offline",
    };
    // The model client quotes the message of an error only if it has no code.
    throw new TypeError(reasons[await causeOfFailure(urlOf(input))]);
  }
};

/** Throws unless the model may choose this address. A page cannot see what a name resolves to. */
export function checkPublic(url: URL): void {
  const bare = (host: string): string => host.replace(/\.$/, "");
  if (isPrivateHost(url.hostname) || bare(url.hostname) === bare(location.hostname)) {
    throw new DidactylError(
      "private_address",
      `${url.host} is a private address or this page's own, so it is refused.`,
    );
  }
}

/**
 * `fetch` for URLs that come from the model or from outside events. It sends no cookies. The origins of the
 * `configured` URLs are the owner's choice, so they may be private and may redirect.
 */
export function outsideFetch(configured: () => string[]): typeof fetch {
  const isConfigured = ({ origin }: URL): boolean => configured().some((each) => new URL(each).origin === origin);
  return async (input, init) => {
    const url = urlOf(input);
    if (!isConfigured(url)) checkPublic(url);
    const headers = new Headers(init?.headers);
    // Some browsers would ask the server's leave for this header, which few servers give.
    headers.delete("user-agent");
    // A page is not told where a redirect leads until it has been followed, and it may lead to a private host.
    const redirect = isConfigured(url) && (init?.redirect ?? "follow") === "follow" ? "follow" : "manual";
    const response = await fetch(input, { ...init, ...ANONYMOUS, headers, redirect }).catch((error) => {
      if (init?.signal?.aborted) throw error;
      throw new DidactylError(
        "unreachable",
        location.protocol === "https:" && url.protocol === "http:"
          ? "This page is on https, so the browser blocks plain http (mixed content). Try the https address."
          : `${url.host} is unreachable, or does not let other sites' pages read it (CORS). The daemon has no such limit, nor does a proxy of one's own.`,
      );
    });
    if (response.type === "opaqueredirect") {
      throw new DidactylError("redirect", "That address redirects, which a page cannot check. Use the final address.");
    }
    const end = response.redirected ? new URL(response.url) : undefined;
    if (end && !isConfigured(end) && !isPrivateHost(url.hostname)) checkPublic(end);
    return response;
  };
}
