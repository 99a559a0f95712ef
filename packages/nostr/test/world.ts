import { createHash, randomBytes } from "node:crypto";
import { memoryStorage, openNetwork, relayPool, seconds } from "@didactyl/nostr";
import { fakeClock, memoryRelays, testPerson } from "@didactyl/nostr/testing";
import { keySigner } from "@didactyl/signer-interface/key";

const publicKey = (secret) => createHash("sha256").update(secret).digest();

/** No cryptography, for tests that need thousands of events. A changed id or signature still fails. */
export const toyCurve = {
  publicKey,
  sign: (hash, secret) => Buffer.concat([hash, publicKey(secret)]),
  verify: (signature, hash, key) => Buffer.concat([hash, key]).equals(signature),
  sharedX: (secret, key) => publicKey(secret).map((byte, at) => byte ^ key[at]),
};

/** One relay for each set of faults, a key of ours and another person. */
export function world(faults = [{}], { realCurve = false } = {}) {
  const curve = realCurve ? undefined : toyCurve;
  const clock = fakeClock();
  const { WebSocket, add } = memoryRelays({ clock });
  const relays = faults.map((each) => add(undefined, each));
  const urls = relays.map(({ url }) => url);
  const secret = randomBytes(32);
  const signer = keySigner(secret, { curve });
  const dials = [];
  class Recorded extends WebSocket {
    constructor(url) {
      super(url);
      dials.push({ url, at: clock.now() });
    }
  }
  const newPool = () => relayPool(urls, { WebSocket: Recorded, clock });
  return {
    clock,
    curve,
    add,
    relays,
    relay: relays[0],
    secret,
    signer,
    dials,
    newPool,
    WebSocket,
    person: testPerson(relays, { clock, curve }),
    note: (content = "") => signer.signEvent({ kind: 1, created_at: seconds(clock), tags: [], content }),
    pool(session = {}) {
      const pool = newPool();
      pool.open({ signer, curve, ...session });
      return pool;
    },
    async network(options = {}) {
      const warnings = [];
      const warn = (code) => warnings.push(code);
      const base = { signer, clock, curve, warn, transport: newPool(), storage: memoryStorage() };
      return { ...(await openNetwork({ ...base, ...options })), warnings };
    },
    /** The outcome of `work` after `ms`, or "pending". */
    async after(ms, work) {
      work.catch(() => {});
      await clock.advance(ms);
      return Promise.race([work, "pending"]);
    },
  };
}

/** Subscribes, and collects distinct contents. */
export function collect(pool, filter = { kinds: [1] }, more = {}) {
  const seen = { texts: new Set(), caughtUp: [] };
  pool.subscribe({
    filter: () => filter,
    onEvent: ({ content }) => void seen.texts.add(content),
    onCaughtUp: (_, whole) => seen.caughtUp.push(whole),
    ...more,
  });
  return seen;
}
