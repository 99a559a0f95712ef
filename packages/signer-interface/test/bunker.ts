import { keySigner } from "@didactyl/signer-interface/key";
import { NostrConnectProvider } from "applesauce-signers";
import { matchFilters } from "nostr-tools/filter";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";

/** applesauce's bunker on a relay in memory, with separate signer and user keys. Each start forgets the client. */
export function testBunker(relay, url = relay.url) {
  const [signerKey, userKey] = [generateSecretKey(), generateSecretKey()];
  const signer = keySigner(signerKey);
  let provider = null;

  function subscriptionMethod(_, filters) {
    const subscribe = (observer) => ({
      unsubscribe: relay.onEvent((event) => matchFilters(filters, event) && observer.next({ ...event })),
    });
    return { [Symbol.observable ?? "@@observable"]: () => ({ subscribe }) };
  }

  return {
    user: getPublicKey(userKey),
    /** From now on, notes each request that `on` takes, and answers those that `replies` has a method for. */
    watch(on = relay, replies = {}) {
      const requests = [];
      on.onEvent(async (event) => {
        if (event.tags[0]?.[1] !== getPublicKey(signerKey)) return;
        const request = JSON.parse(await signer.nip44.decrypt(event.pubkey, event.content));
        requests.push(request);
        if (!replies[request.method]) return;
        const content = await signer.nip44.encrypt(
          event.pubkey,
          JSON.stringify({ id: request.id, ...replies[request.method] }),
        );
        on.put(await signer.signEvent({ ...event, tags: [["p", event.pubkey]], content }));
      });
      return requests;
    },
    upstream: keySigner(userKey),
    link: `bunker://${getPublicKey(signerKey)}?relay=${encodeURIComponent(url)}&secret=open%2Bsesame`,
    async start(options = {}, invitation = undefined) {
      provider = new NostrConnectProvider({
        relays: [url],
        signer,
        upstream: this.upstream,
        bunkerSecret: invitation ? undefined : "open+sesame",
        subscriptionMethod,
        publishMethod: async (_, event) => relay.put(event),
        ...options,
      });
      await provider.start(invitation);
      return provider;
    },
    stop: () => provider.stop(),
    /** Answers the next request with `auth_url`, signed by `author`. */
    challenge(page, author = signer) {
      const stop = relay.onEvent(async (event) => {
        if (event.tags[0]?.[1] !== getPublicKey(signerKey)) return;
        stop();
        const { id } = JSON.parse(await signer.nip44.decrypt(event.pubkey, event.content));
        const content = await author.nip44.encrypt(
          event.pubkey,
          JSON.stringify({ id, result: "auth_url", error: page }),
        );
        relay.put(await author.signEvent({ ...event, tags: [["p", event.pubkey]], content }));
      });
    },
  };
}
