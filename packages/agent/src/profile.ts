import type { Network, Store } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, onAbort, readKey } from "@didactyl/util";
import * as z from "zod";
import { createRetriedTask, type RetriedTask } from "./retry.ts";

const PROFILE = { kind: 0 };
/** Notes and follows. */
const PERSONAL_KINDS = [1, 3];
const KEY = "meta/profile";
/** Present once this home has dealt with the profile. `standIn` is the id of ours, if an older one may yet turn up. */
const storedSchema = z.object({ version: z.literal(1), standIn: z.string().optional() });

export interface ProfileOptions {
  name: string;
  /** The key may be a person's, so it gets no profile if it has notes or follows. */
  mayBePersonal?: boolean;
}

/** Publishes a bot's profile, once, if the key has none. Clients show a key without one as a stranger's npub. */
export function createProfileTask(
  network: Network,
  store: Store,
  { name, mayBePersonal, newKey }: ProfileOptions & { newKey?: boolean },
): RetriedTask {
  const { pubkey, storage, transport, directory, stopping } = network;

  /** Asks the lookup relays too, and rejects if any relay is silent: profiles often live only there. */
  async function isUnused(): Promise<boolean> {
    const filter = { authors: [pubkey], kinds: [PROFILE.kind, ...(mayBePersonal ? PERSONAL_KINDS : [])], limit: 1 };
    const { events, failed } = await transport.query([filter], { relays: directory.searched(), patient: true });
    if (events.length > 0 || failed.length === 0) return events.length === 0;
    throw new DidactylError("relay_silent", `${failed[0]?.relay} has not answered, and may hold one.`);
  }

  /** A relay that is added later may hold the real profile. Ours is newer and would replace it, so ours gives way. */
  function giveWay(standIn: string): void {
    async function onEvent({ id, tags, content }: NostrEvent): Promise<void> {
      if (id === standIn) return;
      const restore: Parameters<Store["edit"]>[1] = (current) =>
        current?.id === standIn && current.content !== content ? { tags, content } : undefined;
      createRetriedTask(network, "Restoring my profile", async () => {
        await store.edit(PROFILE, restore, { background: true });
      }).start();
    }
    onAbort(stopping, transport.subscribe({ filter: () => ({ authors: [pubkey], kinds: [PROFILE.kind] }), onEvent }));
  }

  async function publish(): Promise<z.output<typeof storedSchema>> {
    if (store.peek(PROFILE) || !(newKey || (await isUnused()))) return { version: 1 };
    const body = { tags: [], content: JSON.stringify({ name, bot: true }) };
    const written = await store.edit(PROFILE, (current) => (current ? undefined : body), { background: true });
    return { version: 1, standIn: written.changed && !newKey ? written.event?.id : undefined };
  }

  return createRetriedTask(network, "Publishing my profile", async () => {
    let stored = await readKey(storage, KEY, storedSchema);
    if (!stored) {
      stored = await publish();
      await storage.write({ [KEY]: JSON.stringify(stored) });
    }
    if (stored.standIn && stored.standIn === store.peek(PROFILE)?.id) giveWay(stored.standIn);
  });
}
