// A backup holds events. Skills' files that are on Blossom are added as the events that relays would have held, so the
// backup is whole without the server.

import type { NostrEvent, Signer } from "@didactyl/signer-interface";
import { bundlesAsEvents } from "@didactyl/skills/tools";
import { prefixedStorage, seconds, systemClock } from "@didactyl/util";
import type { EventStores } from "../backup/event-stores.ts";
import { guardedNetwork } from "../net/network.ts";
import { printErr } from "../terminal/text.ts";

const DOWNLOAD_MS = 120_000;

/** Names each skill whose files cannot be had, and then sets the exit code. */
export async function filesOnBlossom(
  { pubkey, signer, storage }: EventStores & { signer: Signer },
  events: NostrEvent[],
): Promise<NostrEvent[]> {
  const { parts, missing } = await bundlesAsEvents(events, {
    pubkey,
    signer,
    storage: prefixedStorage(storage, "pack/skills/"),
    now: seconds(systemClock),
    async download(url) {
      // Only our own skills' servers are asked, which the owner chose.
      const response = await guardedNetwork([url]).fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_MS) });
      return new Uint8Array(await response.arrayBuffer());
    },
  });
  if (missing.length > 0) {
    printErr(`The files of these skills are missing, as no Blossom server gave them: ${missing.join(", ")}.`);
    process.exitCode = 1;
  }
  return parts;
}
