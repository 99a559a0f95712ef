import { relayPool } from "@didactyl/nostr";
import { checkTransport } from "@didactyl/nostr/testing";
import { beforeAll, expect, it } from "vitest";

const sound = ({ urls, WebSocket, clock }) => relayPool(urls, { WebSocket, clock });

let rules: string[];
beforeAll(async () => {
  rules = await checkTransport(sound);
}, 120_000);

/** `relayPool` with some methods replaced. */
const changing = (change) => (given) => {
  const transport = sound(given);
  return { ...transport, ...change(transport, given) };
};

/** `relayPool` with a part of each subscription replaced. */
const subscribing = (change) =>
  changing((transport, given) => ({
    subscribe: (asked) => transport.subscribe({ ...asked, ...change(asked, given) }),
  }));

/** `relayPool` over a socket that answers by itself when the relay is slow, as some libraries do. */
const faking = (verb, answerTo) => (given) => {
  class Faking extends given.WebSocket {
    #listeners = [];
    addEventListener(type, listener) {
      if (type === "message") this.#listeners.push(listener);
      super.addEventListener(type, listener);
    }
    send(text) {
      super.send(text);
      const [sent, subject] = JSON.parse(text);
      const data = JSON.stringify(answerTo(subject));
      if (sent === verb) given.clock.after(4400, () => this.#listeners.map((listener) => listener({ data })));
    }
  }
  return sound({ ...given, WebSocket: Faking });
};

const opening = (change) => changing((transport) => ({ open: (session) => transport.open({ ...session, ...change }) }));
const querying = (change) =>
  changing(({ query }) => ({ query: (filters, options) => query(filters, { ...options, ...change }) }));
const publishing = (change) =>
  changing(({ publish }) => ({ publish: (event, options) => publish(event, { ...options, ...change }) }));
const credulous = opening({ curve: { verify: () => true } });
const fakingEose = faking("REQ", (id) => ["EOSE", id]);

function movingSince(asked) {
  let since: number | undefined;
  return {
    filter: (relay) => ({ ...asked.filter(relay), since }),
    onEvent(event, source) {
      since = Math.max(since ?? 0, event.created_at);
      return asked.onEvent(event, source);
    },
  };
}

const BROKEN = [
  ["real-ok", "takes silence for OK", faking("EVENT", ({ id }) => ["OK", id, true, ""]), "was silent was counted"],
  ["real-eose", "takes silence for EOSE", fakingEose, "was silent was counted"],
  [
    "real-eose",
    "takes a close for EOSE",
    changing(({ query }) => ({
      async query(filters) {
        const report = await query(filters);
        const isClosed = report.failed[0]?.reason.includes("closed");
        return isClosed ? { ...report, answered: [report.failed[0].relay], failed: [] } : report;
      },
    })),
    "was counted as answered",
  ],
  ["no-rejection", "rejects", changing(() => ({ publish: () => Promise.reject("closed") })), 'rejected with "closed"'],
  ["no-rejection", "hangs", changing(() => ({ query: () => new Promise(() => {}) })), "never ended"],
  ["verified-query", "checks no signature", credulous, "forged"],
  ["newest-first", "does not wait for a slow relay", querying({ patient: false }), 'got ["first","third"]'],
  ["paging", "stops at the first page", querying({ page: false }), "the events"],
  ["write-pacing", "gives up at a rate limit", publishing({ onDelay: undefined }), "of 9 events were stored"],
  ["write-order", "has no queue", publishing({ priority: "immediate" }), '"held"'],
  [
    "stored-then-live",
    "is caught up too soon",
    subscribing((asked) => ({ wants: () => !asked.onCaughtUp() })),
    "got []",
  ],
  ["verified-subscription", "checks no signature", credulous, "forged"],
  ["real-catch-up", "takes silence for EOSE", fakingEose, "silent"],
  ["reconnect", "moves `since` up", subscribing(movingSince), '"missed in outage 2" never arrived'],
  ["dead-connection", "takes its own EOSE for a sign of life", fakingEose, "no new connection"],
  [
    "one-at-a-time",
    "does not wait",
    subscribing(({ onEvent }) => ({ onEvent: (event) => void onEvent(event) })),
    "second",
  ],
  ["ending", "cannot be closed", changing(() => ({ close() {} })), "after closing"],
  ["sign-in", "cannot sign", opening({ signer: { signEvent: () => Promise.reject(new Error("no")) } }), "challenge"],
  ["private-addresses", "trusts all", opening({ trusts: () => true }), "connected to ws://other.localhost"],
  ["own-relays", "ignores `setRelays`", changing(() => ({ setRelays() {} })), "on the new relay"],
];

it("passes relayPool on every rule, and each has a broken transport here", () => {
  expect(rules).toEqual([...new Set(BROKEN.map(([rule]) => rule))]);
});

it.each(BROKEN)("names %s for a transport that %s", async (rule, _, make, seen) => {
  const error = await checkTransport(make, { skip: rules.filter((other) => other !== rule) }).catch((error) => error);
  expect(error.message).toContain(`breaks 1 of 1 rules:\n- ${rule}: `);
  expect(error.errors[0].cause.message).toContain(seen);
});

it("goes on after a broken rule, and names only those that are broken", async () => {
  const skip = rules.filter((rule) => !/^verified|^ending/.test(rule));
  const { errors } = await checkTransport(credulous, { skip }).catch((error) => error);
  expect(errors.map(({ message }) => message.split(":")[0])).toEqual(["verified-query", "verified-subscription"]);
});
