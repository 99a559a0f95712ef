// The one-time link, which signs a browser in to this daemon's agent.
//
// 1. The daemon makes a random code, at its start or for `didactyl link` (POST /api/link, with the port's token).
// 2. The link is the page's address with `#link=CODE`. Browsers send no fragment, so it stays out of request logs.
// 3. The page posts the code to /api/link/redeem and gets a `Grant`. The code is then spent.
// 4. With the local owner's key from the grant, the page signs in to the socket of remote-socket.ts.
//
// Codes are kept in memory only. The page's side is apps/browser/src/login/methods/link.ts.

import { randomBytes } from "node:crypto";
import { readBody } from "./body.ts";
import { type Route, sendJson } from "./server.ts";

const LINK_MINUTES = 15;
const MAX_OPEN = 100;
const MAX_BODY_BYTES = 256;

export const LINK_TERMS = `It works once, within ${LINK_MINUTES} minutes, and makes whoever opens it the admin.`;
export const linkTo = (page: string, code: string): string => `${page}#link=${code}`;

/** What the page needs in order to act as the local owner. */
export interface Grant {
  /** The local owner's secret key, never the agent's. */
  key: string;
  agent: string;
  /** Empty if the agent uses only the embedded relay. */
  relays: string[];
}

export interface Links {
  newCode(): string;
  routes: Route[];
}

/** The codes and their two routes. `grant` returns undefined until the agent has started. */
export function openLinks(grant: () => Grant | undefined): Links {
  const expiries = new Map<string, number>();

  function newCode(): string {
    const code = randomBytes(24).toString("base64url");
    expiries.set(code, Date.now() + LINK_MINUTES * 60_000);
    for (const old of [...expiries.keys()].slice(0, -MAX_OPEN)) expiries.delete(old);
    return code;
  }

  const issue: Route = {
    method: "POST",
    path: /^\/api\/link$/,
    needsToken: true,
    handle: (_, response) => sendJson(response, 200, { code: newCode() }),
  };
  const redeem: Route = {
    method: "POST",
    path: /^\/api\/link\/redeem$/,
    async handle(request, response) {
      const code = String(await readBody(request, MAX_BODY_BYTES));
      response.setHeader("cache-control", "no-store");
      if ((expiries.get(code) ?? 0) < Date.now()) {
        const error = 'That link was used or has expired. "didactyl link" prints a new one.';
        return sendJson(response, 410, { error });
      }
      const granted = grant();
      if (!granted) return sendJson(response, 503, { error: "The agent is not running yet." });
      expiries.delete(code);
      sendJson(response, 200, granted);
    },
  };
  return { newCode, routes: [issue, redeem] };
}
