// Everything around the agent: the people whom its admin follows, their notes, and two web pages.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { npubEncode } from "nostr-tools/nip19";
import { finalizeEvent, getPublicKey, type NostrEvent } from "nostr-tools/pure";

export interface Person {
  name: string;
  secret: Uint8Array;
  pubkey: string;
  npub: string;
  sign(kind: number, content: string, tags?: string[][], secondsAgo?: number): NostrEvent;
}

/** The key follows from the name, so that every day has the same people. */
function personCalled(name: string): Person {
  const secret = new Uint8Array(createHash("sha256").update(`an ordinary day: ${name}`).digest());
  const pubkey = getPublicKey(secret);
  const sign: Person["sign"] = (kind, content, tags = [], secondsAgo = 0) =>
    finalizeEvent({ kind, content, tags, created_at: Math.floor(Date.now() / 1000) - secondsAgo }, secret);
  return { name, secret, pubkey, npub: npubEncode(pubkey), sign };
}

export const agent = personCalled("Agent");
export const admin = personCalled("Admin");
export const mara = personCalled("Mara");
export const jonas = personCalled("Jonas");
export const priya = personCalled("Priya");
export const everyone = [agent, admin, mara, jonas, priya];

const FEED: [Person, string][] = [
  [mara, "The community garden opens on Saturday at ten. Bring gloves, we have the seedlings."],
  [jonas, "Moved my relay to a smaller box, and it now idles at 40 MB. Write-up to follow."],
  [priya, "Third try at sourdough, and the first that did not need a saw."],
  [jonas, "Does anyone know a good bike shop near the east station?"],
  [priya, "Our reading group takes on Middlemarch next. Wish us stamina."],
  [mara, "Frost is forecast for Thursday night, so cover your tomatoes."],
];
const MENTIONS: [Person, string][] = [
  [jonas, "Which relay does this agent write to?"],
  [priya, "Can your agent keep a reading list?"],
];

export function eventsAtDawn(): NostrEvent[] {
  const friends = [mara, jonas, priya];
  const follows = friends.map(({ pubkey }) => ["p", pubkey]);
  return [
    admin.sign(3, "", follows),
    ...friends.map(({ name, sign }) => sign(0, JSON.stringify({ name }))),
    ...FEED.map(([{ sign }, text], at) => sign(1, text, [], 600 * (at + 1))),
    ...MENTIONS.map(([{ sign }, text], at) => sign(1, text, [["p", agent.pubkey]], 7200 + at)),
  ];
}

const PAGES: Record<string, string> = {
  "/rainfall": "month,mm\nJanuary,61\nFebruary,48\nMarch,75\n",
  "/news": "The night train to Vienna returns in May, with three departures a week.",
};

export async function startWeb(): Promise<{ url: string; stop(): void }> {
  const server = createServer(({ url = "" }, response) => {
    response.writeHead(url in PAGES ? 200 : 404, { "content-type": "text/plain" }).end(PAGES[url]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => server.close().closeAllConnections(),
  };
}
