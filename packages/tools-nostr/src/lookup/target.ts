import type { Host } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, isPrivateHost } from "@didactyl/util";
import type { EventReference, Hinted } from "../shared/references.ts";
import { ownRelays } from "../shared/reports.ts";
import { type Finder, searchFor } from "./finder.ts";

/** The event that a reply, a repost or a reaction is about. */
export async function findTarget(finder: Finder, target: EventReference, signal: AbortSignal): Promise<NostrEvent> {
  const { events, incomplete = "" } = await finder.find([searchFor(target)], signal);
  if (events[0]) return events[0];
  const message = "Nothing was posted: no public event with that id was found. Check it, or give its nevent.";
  throw new DidactylError("not_found", `${message} ${incomplete}`.trim());
}

/** The reference without its relay hints, for a look-up that is made before the gate has seen them. */
export const withoutHints = (reference: EventReference): EventReference => ({ ...reference, hints: [] });

/** A public relay where others may find the event, or "". */
export async function relayHintFor(host: Host, event: NostrEvent, { hints }: Hinted): Promise<string> {
  const lists = await host.directory.listsOf(event.pubkey).catch(() => undefined);
  const urls = [...hints, ...(lists?.write ?? []), ...ownRelays(host)];
  return urls.find((url) => !isPrivateHost(new URL(url).hostname)) ?? "";
}
