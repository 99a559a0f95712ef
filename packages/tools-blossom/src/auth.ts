// Blossom authorization (BUD-11). A request carries a signed kind 24242 event, in base64, in its `Authorization`
// header. The event is never published. Ours names one verb, one server and, where there is one, one blob, and expires
// in five minutes, so a server can do little else with it.

import type { Host } from "@didactyl/nostr";
import { seconds } from "@didactyl/util";
import { base64, utf8 } from "@scure/base";

const AUTHORIZATION = 24242;
const LIFE_SECONDS = 300;
/** A token must be dated in the past, and the server's clock may be behind ours. */
const BACKDATE_SECONDS = 30;

/** What a token allows. */
export interface Scope {
  verb: "get" | "upload" | "list" | "delete";
  sha256?: string;
}

/** An `Authorization` header for one action on one server. Signing another after a crash is harmless. */
export async function authorize(host: Host, url: URL, { verb, sha256 }: Scope, signal: AbortSignal): Promise<string> {
  const now = seconds(host.clock);
  const tags = [
    ["t", verb],
    ["expiration", String(now + LIFE_SECONDS)],
    ["server", url.hostname],
    ...(sha256 ? [["x", sha256]] : []),
  ];
  const content = `Blossom ${verb} on ${url.hostname}`;
  const template = { kind: AUTHORIZATION, created_at: now - BACKDATE_SECONDS, tags, content };
  const json = JSON.stringify(await host.signer.signEvent(template, signal));
  // BUD-11 asks for base64url, and deployed servers for padded base64. For ASCII without > ? ~ the two differ only in
  // padding, which a length divisible by three does not need. So this token is valid in both.
  return `Nostr ${base64.encode(utf8.decode(json.padEnd(Math.ceil(json.length / 3) * 3)))}`;
}
