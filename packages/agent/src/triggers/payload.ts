// What a subscription's run is told of its event: the event's own fields as JSON, which skills name in their text, and
// ahead of them the event as a feed would show it.
import type { NostrEvent } from "@didactyl/signer-interface";

const MAX_PAYLOAD_CHARACTERS = 32_000;
const MAX_KEPT_CHARACTERS = 100_000;

export function payloadOf({ id, pubkey, kind, created_at, tags, content }: NostrEvent, readable?: string): string {
  const fewTags = tags.slice(0, 50).map((tag) => tag.slice(0, 5).map((value) => value.slice(0, 300)));
  return JSON.stringify({
    readable,
    id,
    pubkey,
    kind,
    created_at,
    tags: fewTags,
    content: content.slice(0, MAX_PAYLOAD_CHARACTERS),
  });
}

/** The event as its run keeps it until the readable form is made, which takes whole tags. A huge one gets no such form. */
export function keptOf(event: NostrEvent): NostrEvent | undefined {
  return JSON.stringify(event).length <= MAX_KEPT_CHARACTERS ? event : undefined;
}
