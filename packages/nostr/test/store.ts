import { memoryStorage, openOwnRelays, openRecords, openStore, relayPool, seconds } from "@didactyl/nostr";
import { world } from "./world.ts";

/** A world in which runtimes with one key start, edit lists kept in records, and stop. */
export function storeWorld(faults) {
  const base = world(faults);
  const { clock, signer, relays, WebSocket } = base;

  /** Moves the clock until `work` has ended. */
  async function done(work) {
    let over = false;
    const outcome = work.finally(() => {
      over = true;
    });
    outcome.catch(() => {});
    for (let step = 0; !over; step++) await clock.advance(step && 250);
    return outcome;
  }

  async function runtime({ on = relays, storage = memoryStorage(), sync = true, newKey, ...options } = {}) {
    const urls = on.map(({ url }) => url);
    const transport = relayPool(urls, { WebSocket, clock });
    const network = await base.network({ transport, storage, ...options });
    const store = await openStore(network, newKey);
    const records = openRecords(network, store);
    const ownRelays = await openOwnRelays(network, store, true);
    if (sync) await done(store.sync(3000));
    return {
      network,
      store,
      records,
      ownRelays,
      storage,
      urls: () => transport.status().map(({ url }) => url),
      append: (d, word, how) => records.edit(d, (text) => (text ? `${text} ${word}` : word), how),
      stop: () => done(store.idle().then(network.close)),
    };
  }

  async function plant(on, template, age = 100) {
    const event = await signer.signEvent({ created_at: seconds(clock) - age, tags: [], content: "", ...template });
    for (const relay of on) relay.put(event);
    return event;
  }

  return {
    ...base,
    done,
    runtime,
    plant,
    plantRecord: async (on, d, text, age) =>
      plant(
        on,
        { kind: 30078, tags: [["d", d]], content: await signer.nip44.encrypt(await signer.getPublicKey(), text) },
        age,
      ),
    plantList: (on, named) => plant(on, { kind: 10002, tags: named.map(({ url }) => ["r", url]) }),
    async textOn(relay, d) {
      const [event] = relay.find({ kinds: [30078], "#d": [d] });
      return event?.content && signer.nip44.decrypt(event.pubkey, event.content);
    },
  };
}
