// An assistant's use of Nostr. It is a guest on the user's key, whose lists belong to the user's other apps.
import {
  createRecords,
  type Network,
  type NetworkOptions,
  type OpenStore,
  openNetwork,
  openStore,
  type Records,
} from "@didactyl/nostr";

/** How long the first call waits for a relay that says nothing. */
const PATIENCE_MS = 2000;

export interface Guest {
  network: Network;
  store: OpenStore;
  records: Records;
}

/** Asks the signer for its key, and reads the user's lists. It decrypts nothing, and signs only to sign in to a relay. */
export async function openGuest(options: NetworkOptions, stopping: AbortSignal): Promise<Guest> {
  const network = await openNetwork(options);
  try {
    stopping.throwIfAborted();
    const store = await openStore(network, false, { isGuest: true });
    await Promise.all([store.sync(PATIENCE_MS), network.directory.setAdmins([network.pubkey], PATIENCE_MS)]);
    stopping.throwIfAborted();
    return { network, store, records: createRecords(network, store) };
  } catch (error) {
    await network.close();
    throw error;
  }
}
