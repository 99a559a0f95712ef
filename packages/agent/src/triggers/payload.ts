// What a subscription's run is told of its event: the event's own fields as JSON, which skills name in their text, and
// ahead of them the event as a feed would show it.
import type { Host } from "@didactyl/nostr";
import { readableEvent } from "@didactyl/nostr/reading";
import type { NostrEvent } from "@didactyl/signer-interface";
import { isFields, messageOf, parseJson } from "@didactyl/util";
import { neventEncode } from "nostr-tools/nip19";
import { setEventText } from "../runs/run.ts";
import type { Run } from "../runs/schema.ts";

const MAX_PAYLOAD_CHARACTERS = 32_000;
/** The whole text follows, as `content`. */
const MAX_READABLE_CHARACTERS = 2000;
const MAX_KEPT_CHARACTERS = 100_000;

/** `matched` is the search that the event met. A skill may have several, and its text need not name them. */
export function payloadOf({ id, pubkey, kind, created_at, tags, content }: NostrEvent, matched?: string): string {
  const fewTags = tags.slice(0, 50).map((tag) => tag.slice(0, 5).map((value) => value.slice(0, 300)));
  return JSON.stringify({
    matched,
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

/** Done when the run's turn has come, so that an event which a limit drops costs no look-up of names. */
export async function addReadable(host: Host, run: Run, event: NostrEvent, signal: AbortSignal): Promise<void> {
  const readable = await readableEvent(host, event, { signal, length: MAX_READABLE_CHARACTERS }).catch((error) => {
    signal.throwIfAborted();
    host.warn("trigger", `The names in an event could not be looked up. ${messageOf(error)}`);
    return undefined;
  });
  // A run that the admin's own note started may act unasked. It would have to ask if it were shown others' words.
  const isShown = !readable?.isForeign || run.labels.includes("foreign");
  const fields = parseJson(run.text);
  // A model cannot work out the form in which apps open an event.
  const link = `nostr:${neventEncode({ id: event.id, author: event.pubkey })}`;
  const added = { readable: isShown ? readable?.text : undefined, link };
  setEventText(run, isFields(fields) ? JSON.stringify({ ...added, ...fields }) : run.text);
}
